#define _GNU_SOURCE

#include "referee.h"

#include <errno.h>
#include <sched.h>

#include "planes.h"

/* The referee waits on the mover's core: the hand-over is fastest there, and the opponent can't delay it. */
static void join_core(int core) {
#ifdef __linux__
    static _Thread_local int joined = NO_CORE;
    if (core == joined || core < 0 || core >= CPU_SETSIZE) return;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    sched_setaffinity(0, sizeof only, &only); /* where that core is not ours, play goes on, more slowly */
    joined = core;
#else
    (void)core;
#endif
}

static bool break_down(Seat *seat, Breakdown breakdown, const Reply *reply) {
    seat->breakdown = breakdown;
    seat->detail = reply->detail;
    return false;
}

static bool call_within(Seat *seat, Call call, const uint8_t *body, size_t size, double timeout, Breakdown if_late,
                        Reply *reply) {
    while (seat->held) seat->wait_while_held(seat);
    join_core(seat->core);
    Seat *waiting = seat->sharing_with;
    if (waiting && !(keeper_stop_agent(&waiting->keeper) && keeper_continue_agent(&seat->keeper))) {
        reply->seconds = 0;
        return false;
    }
    switch (wire_call(&seat->wire, call, body, size, timeout, reply)) {
    case WIRE_OK:
        break;
    case WIRE_CLOSED:
        return break_down(seat, CLOSED, reply);
    case WIRE_TIMEOUT:
        return break_down(seat, if_late, reply);
    case WIRE_GARBAGE:
        return break_down(seat, GARBAGE, reply);
    case WIRE_SYSTEM_ERROR:
        seat->error_number = errno;
        return break_down(seat, SYSTEM_ERROR, reply);
    }
    if (reply->status == REPLY_OK) return true;
    if (reply->status == REPLY_LOAD_FAILED) return break_down(seat, call == CALL_PREPARE ? LOAD_FAILED : GARBAGE, reply);
    return call == CALL_ACT || break_down(seat, reply->status == REPLY_RAISED ? RAISED : GARBAGE, reply);
}

/* Any call after `prepare`. */
static bool call_charged(Seat *seat, Call call, const uint8_t *body, size_t size, bool trial_clock, Reply *reply) {
    double hard = seat->limits.call_hard_seconds, left = seat->limits.trial_seconds - seat->seconds;
    bool clock_is_nearer = trial_clock && left < hard;
    bool sound = call_within(seat, call, body, size, clock_is_nearer ? left : hard, clock_is_nearer ? CLOCK : TIMEOUT,
                             reply);
    seat->seconds += reply->seconds;
    return sound;
}

static size_t write_planes(const Seat *seat, const Position *position, uint8_t *planes) {
    size_t cells = (size_t)(seat->rules.rows * seat->rules.cols);
    planes_write_bytes(&seat->rules, &position->mover, planes);
    planes_write_bytes(&seat->rules, &position->other, planes + cells);
    planes_write_bytes(&seat->rules, &seat->rules.obstacles, planes + 2 * cells);
    planes_write_bytes(&seat->rules, &position->legal, planes + 3 * cells);
    return 4 * cells;
}

static bool ask(Seat *seat, const Position *position, bool trial_clock, Reply *reply) {
    uint8_t planes[4 * MAX_CELLS];
    return call_charged(seat, CALL_ACT, planes, write_planes(seat, position, planes), trial_clock, reply);
}

static Cause judge_move(const Position *position, const Reply *reply, double soft_seconds) {
    if (reply->seconds > soft_seconds) return TOO_SLOW;
    if (reply->status == REPLY_RAISED) return EXCEPTION;
    if (reply->status == REPLY_NOT_AN_INTEGER) return NOT_AN_INTEGER;
    return position_allows(position, reply->action) ? LEGAL : ILLEGAL_ACTION;
}

static void count_move(Seat *seat, Cause cause, const Reply *reply) {
    seat->moves++;
    if (cause == LEGAL) return;
    if (!seat->first_illegal.size) seat->first_illegal = reply->detail;
    seat->illegal[cause]++;
}

static int random_move(Player *player, Cells legal) {
    uint64_t word = 0;
    for (int i = 0; i < 4; i++) word |= (uint64_t)*player->tape++ << 8 * i;
    return cells_nth(legal, (int)(word * (uint64_t)cells_count(legal) >> 32));
}

/* Plays to the end from `position`, to which `game` has led. `winner` is by the rules alone. */
static bool play_out(Player players[2], Position position, double game_seconds, Game *game) {
    const Rules *rules = &(players[0].seat ? players[0].seat : players[1].seat)->rules;
    while (cells_any(position.legal) && game->ending == PLAYED_OUT) {
        int side = position.player == BLACK ? 0 : 1, action;
        Seat *seat = players[side].seat;
        if (seat) {
            Reply reply;
            if (!ask(seat, &position, game_seconds <= 0, &reply)) return false;
            Cause cause = judge_move(&position, &reply, seat->limits.act_soft_seconds);
            count_move(seat, cause, &reply);
            action = cause == LEGAL ? reply.action : LOST_TURN;
            game->illegal[side] += cause != LEGAL;
            game->seconds[side] += reply.seconds;
            /* In self-play one agent's clock runs for both colours. */
            double spent = game->seconds[side] + (players[!side].seat == seat ? game->seconds[!side] : 0);
            if (game_seconds > 0 && spent > game_seconds) {
                game->ending = OUT_OF_TIME;
                break;
            }
            if (game->illegal[side] >= seat->limits.illegal_moves) game->ending = ILLEGAL_MOVES;
        } else if (players[side].choose) {
            if (!players[side].choose(players[side].context, rules, &position, &action)) return false;
        } else {
            action = random_move(&players[side], position.legal);
        }
        game->actions[game->turns++] = (int16_t)action;
        if (action != LOST_TURN) {
            position_play(rules, &position, action);
        } else if (game->ending == PLAYED_OUT) {
            position_lose_turn(rules, &position);
        }
    }
    game->discs[0] = position_discs(&position, BLACK);
    game->discs[1] = position_discs(&position, WHITE);
    game->winner = game->ending == PLAYED_OUT ? position_winner(rules, &position) : -position.player;
    return true;
}

/* Spends one game of the budget. A forfeited game gives no outcome. */
static bool observe(Seat *seat, const Game *game, int color, double game_seconds) {
    seat->games_used++;
    if (game->ending != PLAYED_OUT) return true;
    int32_t fields[] = {game->winner, game->discs[0], game->discs[1], color, seat->games_used, seat->limits.budget};
    uint8_t outcome[5 * sizeof fields / sizeof *fields];
    size_t size = wire_encode_fields(outcome, fields, sizeof fields / sizeof *fields);
    Reply reply;
    return call_charged(seat, CALL_OBSERVE_OUTCOME, outcome, size, game_seconds <= 0, &reply);
}

bool referee_play(Player black, Player white, double game_seconds, bool feedback, Game *game) {
    *game = (Game){.ending = PLAYED_OUT};
    Position start = position_start(&(black.seat ? black.seat : white.seat)->rules);
    return referee_resume(black, white, start, game_seconds, feedback, game);
}

bool referee_resume(Player black, Player white, Position position, double game_seconds, bool feedback, Game *game) {
    if (!play_out((Player[]){black, white}, position, game_seconds, game)) return false;
    if (feedback && black.seat && !observe(black.seat, game, BLACK, game_seconds)) return false;
    if (feedback && white.seat && !observe(white.seat, game, WHITE, game_seconds)) return false;
    /* A lost turn can be worth more than any move, so it must never pay. */
    if (game->winner != DRAW && game->illegal[game->winner == BLACK ? 0 : 1]) game->winner = DRAW;
    return true;
}

bool referee_take_turns(Seat *black, Seat *white, Position position, double game_seconds, Game *game) {
    black->sharing_with = white;
    white->sharing_with = black;
    bool finished = referee_resume((Player){.seat = black}, (Player){.seat = white}, position, game_seconds, false, game);
    black->sharing_with = white->sharing_with = NULL;
    keeper_continue_agent(&black->keeper);
    keeper_continue_agent(&white->keeper);
    return finished;
}

bool referee_follow(const Seat *seat, int action, Position *position, Game *game) {
    int *illegal = &game->illegal[position->player == BLACK ? 0 : 1];
    if (!cells_any(position->legal)) return false;
    if (action == LOST_TURN) {
        if (++*illegal >= seat->limits.illegal_moves) return false;
        position_lose_turn(&seat->rules, position);
    } else {
        if (action < 0 || action >= MAX_CELLS || !position_allows(position, action)) return false;
        position_play(&seat->rules, position, action);
    }
    game->actions[game->turns++] = (int16_t)action;
    return true;
}

bool referee_self_play(Seat *seat, double game_seconds, Game *game) {
    *game = (Game){.ending = PLAYED_OUT};
    return play_out((Player[]){{.seat = seat}, {.seat = seat}}, position_start(&seat->rules), game_seconds, game) &&
           observe(seat, game, seat->games_used % 2 ? WHITE : BLACK, game_seconds);
}

bool referee_turn(Seat *seat, const Position *position, double allowed, int *action, double *seconds) {
    uint8_t planes[4 * MAX_CELLS];
    Reply reply;
    bool sound = call_within(seat, CALL_ACT, planes, write_planes(seat, position, planes), allowed, CLOCK, &reply);
    *seconds = reply.seconds;
    *action = LOST_TURN;
    if (!sound) return false;
    Cause cause = judge_move(position, &reply, allowed);
    count_move(seat, cause, &reply);
    if (cause == LEGAL) *action = reply.action;
    return true;
}

bool referee_prepare(Seat *seat, const uint8_t *env_info, size_t size) {
    Reply reply;
    return call_within(seat, CALL_PREPARE, env_info, size, seat->limits.start_seconds, TIMEOUT, &reply);
}

bool referee_freeze(Seat *seat) {
    Reply reply;
    return call_charged(seat, CALL_FREEZE, NULL, 0, true, &reply);
}
