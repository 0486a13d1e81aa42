#define _POSIX_C_SOURCE 200809L

#include "keeper.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { STOP = 's', CONTINUE = 'c', DONE = 'y', PATIENCE_MILLISECONDS = 10 * 1000 };

static bool order(Keeper *keeper, char what) {
    char answer = 0;
    if (keeper->attached && write(keeper->socket, &what, 1) == 1) {
        struct pollfd awaited = {.fd = keeper->socket, .events = POLLIN};
        int ready;
        do {
            ready = poll(&awaited, 1, PATIENCE_MILLISECONDS);
        } while (ready < 0 && errno == EINTR);
        if (ready == 1 && read(keeper->socket, &answer, 1) == 1 && answer == DONE) {
            keeper->stopped = what == STOP;
            return true;
        }
    }
    keeper_close(keeper);
    *keeper = (Keeper){.failed = true};
    return false;
}

bool keeper_stop_agent(Keeper *keeper) { return keeper->stopped || order(keeper, STOP); }

bool keeper_continue_agent(Keeper *keeper) { return !keeper->stopped || order(keeper, CONTINUE); }

void keeper_close(Keeper *keeper) {
    if (keeper->attached) close(keeper->socket);
}
