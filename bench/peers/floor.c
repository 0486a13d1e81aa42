/* The least that a move between two processes can cost: write a position, read an action, nothing else.
 *
 *     floor POSITIONS SIZE COMMAND...
 *
 * POSITIONS is a file of records of SIZE bytes. For each number on stdin, prints the seconds that so many
 * round trips took. */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char positions[1 << 22];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int count, char **arguments) {
    FILE *file = count > 3 ? fopen(arguments[1], "rb") : NULL;
    int down[2], up[2];
    if (!file || pipe(down) || pipe(up)) return 2;
    long size = atol(arguments[2]);
    long records = (long)fread(positions, (size_t)size, sizeof positions / (size_t)size, file);

    if (fork() == 0) {
        dup2(down[0], 0);
        dup2(up[1], 1);
        close(down[1]);
        execvp(arguments[3], arguments + 3);
        return 2;
    }
    close(up[1]);

    for (long moves; scanf("%ld", &moves) == 1; fflush(stdout)) {
        double started = now();
        for (long move = 0; move < moves; move++) {
            char action[4];
            if (write(down[1], positions + move % records * size, (size_t)size) != size) return 1;
            if (read(up[0], action, sizeof action) != sizeof action) return 1;
        }
        printf("%f\n", now() - started);
    }
    close(down[1]);
    wait(NULL);
    return 0;
}
