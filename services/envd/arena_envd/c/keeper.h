/* Has a sandbox's keeper stop the agent while its opponent thinks on the same core. keeper.py is the other end. */
#ifndef ARENA_KEEPER_H
#define ARENA_KEEPER_H

#include <stdbool.h>

typedef struct {
    bool attached, stopped, failed;
    int socket;
} Keeper;

/* Each returns once it is done. After a failure the keeper is let go, and so lets the agent run. */
bool keeper_stop_agent(Keeper *keeper);
bool keeper_continue_agent(Keeper *keeper);
void keeper_close(Keeper *keeper);

#endif
