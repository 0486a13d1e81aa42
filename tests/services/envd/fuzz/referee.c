/* A libFuzzer target: one agent's life with the real wire.c, referee.c and game.c.
 *
 * The input chooses the rules and the limits, and then stands in for the sandbox, or for the relay, and for
 * the clock. The build renames wire.c's read and write to the two functions below.
 *
 *   input    rows, cols, flags, k, turn limit, illegal moves, a byte of obstacles for each 8 cells, events
 *   event    kind | delay << 4, and what that kind takes; after the last one the wire is closed
 */
#define _POSIX_C_SOURCE 200809L

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "alarm.h"
#include "referee.h"

enum { RELAYED = 1, THROUGH_OBSTACLES = 2, FEWER_CONSECUTIVE = 4, GAME_CLOCK = 8 };

typedef enum {
    RAW,       /* size(2), bytes */
    ECHOING,   /* the same with the right sequence number, so that a mutation does not end the conversation */
    HONEST,    /* one byte, which picks a legal move */
    REPEATING, /* one byte: that many honest replies more */
    DETAILED,  /* status(1), size(2): a reply whose lengths all agree, which mutation alone seldom makes */
    SIGNAL,    /* the read is interrupted; a relay gives any result(1) and any seconds(8) */
    FULL_PIPE, /* the next write is cut short, or fails with errno(1) */
    END_OF_FILE,
    OUR_FAILURE,
    KINDS,
} Kind;

static const double DELAYS[] = {0, 0.001, 0.3, 1, 1.001, 4.9, 5.001, 40};
static const Limits LIMITS = {
    .act_soft_seconds = 1, .call_hard_seconds = 5, .start_seconds = 30, .trial_seconds = 60, .budget = 2};

static struct World {
    const uint8_t *next, *end;
    double now;
    uint8_t request[MAX_FRAME];
    size_t request_size, unread; /* `unread` is what is left of a RAW event */
    int repeats, write_error;
    bool write_fails, we_failed;
} world;

double alarm_clock(void) { return world.now; }
int alarm_start(void) { return 0; }
bool alarm_stood_still(double moment, double now) { return moment > now; } /* never: our clock can't stall */
double alarm_set(double seconds) { return (void)seconds, world.now; }
void alarm_move(double deadline) { (void)deadline; }
void alarm_clear(void) {}

static uint8_t take(void) { return world.next < world.end ? *world.next++ : 0; }

static size_t take_size(void) {
    size_t low = take();
    return low | (size_t)take() << 8;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void note_request(const void *frame, size_t size) {
    assert(size <= MAX_FRAME);
    if (size) memcpy(world.request, frame, size);
    world.request_size = size;
}

static ssize_t honest_reply(uint8_t *into, size_t room, unsigned choice) {
    uint8_t frame[] = {12, 0, 0, 0, 0x0D, 0, 0, 0, 0, 0x15, 0, 0, 0, 0, 0x18, REPLY_OK};
    memcpy(frame + 5, world.request + 5, 4);
    if (world.request_size && world.request[9] == CALL_ACT) {
        size_t cells = (world.request_size - 11) / 4, count = 0;
        uint8_t moves[MAX_CELLS];
        for (size_t cell = 0; cell < cells; cell++) {
            if (world.request[world.request_size - cells + cell]) moves[count++] = (uint8_t)cell;
        }
        assert(count); /* nobody is asked who has no move */
        frame[10] = moves[choice % count];
    }
    memcpy(into, frame, least(room, sizeof frame));
    return (ssize_t)least(room, sizeof frame);
}

static ssize_t detailed_reply(uint8_t *into, size_t room) {
    uint8_t frame[MAX_FRAME] = {0};
    size_t at = (size_t)honest_reply(frame, sizeof frame, 0);
    frame[at - 1] = take();
    size_t size = take_size() % (MAX_FRAME - at - 2);
    frame[at++] = 0x22;
    if (size >= 0x80) frame[at++] = (uint8_t)(size | 0x80);
    frame[at++] = (uint8_t)(size >= 0x80 ? size >> 7 : size);
    size += at;
    frame[0] = (uint8_t)(size - 4);
    frame[1] = (uint8_t)((size - 4) >> 8);
    memcpy(into, frame, least(room, size));
    return (ssize_t)least(room, size);
}

static ssize_t raw_bytes(uint8_t *into, size_t room) {
    size_t size = least(room, world.unread);
    memcpy(into, world.next, size);
    world.next += size;
    world.unread -= size;
    return (ssize_t)size;
}

static ssize_t fail(int error) {
    errno = error;
    return -1;
}

ssize_t fuzz_read(int descriptor, void *into, size_t room) {
    (void)descriptor;
    assert(room); /* a read of nothing would pass for a closed wire */
    if (world.unread) return raw_bytes(into, room);
    if (world.repeats) return honest_reply(into, room, (unsigned)world.repeats--);
    if (world.next == world.end) return 0;
    uint8_t event = take();
    world.now += DELAYS[event >> 4 & 7];
    Kind kind = (event & 15) % KINDS;
    switch (kind) {
    case RAW:
    case ECHOING: {
        size_t size = take_size();
        world.unread = least(size, (size_t)(world.end - world.next));
        ssize_t count = raw_bytes(into, room);
        if (kind == ECHOING && count >= 9) memcpy((uint8_t *)into + 5, world.request + 5, 4);
        return count;
    }
    case REPEATING:
        world.repeats = take();
        return honest_reply(into, room, 0);
    case HONEST:
        return honest_reply(into, room, take());
    case DETAILED:
        return detailed_reply(into, room);
    case FULL_PIPE:
        world.write_fails = true;
        world.write_error = take();
        return fail(EINTR);
    case SIGNAL:
        return fail(EINTR);
    case END_OF_FILE:
        return 0;
    default:
        world.we_failed = true;
        return fail(EIO);
    }
}

ssize_t fuzz_write(int descriptor, const void *frame, size_t size) {
    (void)descriptor;
    note_request(frame, size);
    if (!world.write_fails) return (ssize_t)size;
    world.write_fails = false;
    int error = world.write_error;
    world.we_failed |= error && error != EINTR && error != EAGAIN && error != EPIPE;
    return error ? fail(error) : (ssize_t)size / 2;
}

static bool fuzz_relay(void *context, const uint8_t *request, size_t size, double timeout, Heard *heard) {
    (void)context, (void)timeout;
    note_request(request, size);
    double started = world.now;
    ssize_t count = fuzz_read(0, heard->frame, sizeof heard->frame);
    heard->result = count ? WIRE_OK : WIRE_CLOSED;
    heard->seconds = world.now - started;
    heard->size = count > 0 ? (size_t)count : 0;
    if (count >= 0) return true;
    if (errno != EINTR) return false;
    uint8_t seconds[sizeof heard->seconds];
    heard->result = (int8_t)take();
    for (size_t i = 0; i < sizeof seconds; i++) seconds[i] = take();
    memcpy(&heard->seconds, seconds, sizeof seconds);
    heard->size = (size_t)honest_reply(heard->frame, sizeof heard->frame, 0);
    return true;
}

/* Whatever was said on the wire, a game's record must replay by the rules. */
static void check_game(const Seat *seat, const Game *game) {
    assert(game->turns <= MAX_TURNS);
    Position position = position_start(&seat->rules);
    for (int turn = 0; turn < game->turns; turn++) {
        if (game->actions[turn] == LOST_TURN) {
            position_lose_turn(&seat->rules, &position);
        } else {
            assert(position_allows(&position, game->actions[turn]));
            position_play(&seat->rules, &position, game->actions[turn]);
        }
    }
    assert(game->ending != PLAYED_OUT || !cells_any(position.legal));
    assert(game->discs[0] == position_discs(&position, BLACK) && game->discs[1] == position_discs(&position, WHITE));
    assert(game->winner == DRAW || !game->illegal[game->winner == BLACK ? 0 : 1]);
}

static void check_seat(const Seat *seat) {
    assert(isfinite(seat->seconds) && seat->seconds >= 0);
    assert(seat->detail.size <= MAX_DETAIL && seat->first_illegal.size <= MAX_DETAIL);
    /* An agent that could make its own failure look like ours would be retried for ever. */
    assert(seat->breakdown != SYSTEM_ERROR || world.we_failed || seat->wire.relay);
    assert(seat->breakdown == SYSTEM_ERROR || !world.we_failed);
}

static bool play(Player black, Player white, double game_seconds, bool feedback) {
    Game game;
    if (!referee_play(black, white, game_seconds, feedback, &game)) return false;
    check_game(black.seat ? black.seat : white.seat, &game);
    return true;
}

static bool begin(Seat *seat) {
    static const uint8_t env_info[MAX_BODY];
    memset(world.request, 0, sizeof world.request);
    world.request_size = 0;
    WireResult ready = wire_await_ready(&seat->wire, 60);
    if (ready == WIRE_SYSTEM_ERROR) seat->breakdown = SYSTEM_ERROR;
    return ready == WIRE_OK && referee_prepare(seat, env_info, sizeof env_info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t tape[TAPE_SIZE];
    world = (struct World){.next = data, .end = data + size};
    Seat one = {.limits = LIMITS, .core = NO_CORE};
    Rules *rules = &one.rules;
    rules->rows = MIN_SIDE + take() % (MAX_SIDE - MIN_SIDE + 1);
    rules->cols = MIN_SIDE + take() % (MAX_SIDE - MIN_SIDE + 1);
    uint8_t flags = take();
    rules->capture_through_obstacles = flags & THROUGH_OBSTACLES;
    rules->fewer_consecutive = flags & FEWER_CONSECUTIVE;
    rules->k_millionths = (take() - 1) * (K_SCALE / 100);
    rules->k_from_millionths = K_SCALE / 2;
    rules->turn_limit = take();
    one.limits.illegal_moves = 1 + take() % MAX_ILLEGAL_MOVES;
    uint8_t marks = 0;
    for (int cell = 0; cell < rules->rows * rules->cols; cell++, marks >>= 1) {
        if (cell % 8 == 0) marks = take();
        if (marks & 1) rules->obstacles = cells_or(rules->obstacles, cells_one(cell));
    }
    rules_derive(rules);
    if (flags & RELAYED) one.wire.relay = fuzz_relay;
    Seat other = one;
    double clock = flags & GAME_CLOCK ? 3 : 0;

    Player first = {.seat = &one}, second = {.seat = &other}, mover = {.tape = tape};
    Game own;
    bool whole = begin(&one) && referee_self_play(&one, clock, &own) && play(mover, first, clock, true) &&
                 referee_freeze(&one);
    check_seat(&one);
    if (whole) {
        whole = begin(&other) && play(first, second, 3, false);
        check_seat(one.breakdown == SOUND ? &other : &one);
    }
    if (whole && getenv("FUZZ_NAME_WHOLE_LIVES")) puts("a whole life");
    return 0;
}
