/* The referee's end of the wire (proto/arena_proto/v1/wire.proto). Every byte that it reads is hostile. */
#ifndef ARENA_WIRE_H
#define ARENA_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "meter.h"

/* However much is excused, a call ends after this many times its timeout and these seconds more. */
enum { MAX_STRETCH = 5, MAX_EXTRA_SECONDS = 10 };

enum { MAX_FRAME = 2048, MAX_BODY = MAX_FRAME - 16, MAX_DETAIL = 1000 };

/* The tags of Request.call. */
typedef enum { CALL_ACT = 0x12, CALL_PREPARE = 0x1A, CALL_OBSERVE_OUTCOME = 0x22, CALL_FREEZE = 0x2A } Call;

typedef enum { REPLY_OK, REPLY_NOT_AN_INTEGER, REPLY_RAISED, REPLY_LOAD_FAILED } ReplyStatus;

/* The first four are RelayAnswer.Result. */
typedef enum {
    WIRE_OK,
    WIRE_CLOSED,
    WIRE_TIMEOUT,
    WIRE_GARBAGE,
    WIRE_SYSTEM_ERROR, /* ours and not the agent's; errno says which */
} WireResult;

typedef struct {
    size_t size;
    char text[MAX_DETAIL];
} Detail;

typedef struct {
    int32_t action;
    ReplyStatus status;
    double seconds; /* what the agent is charged, set whatever the result */
    Detail detail;
} Reply;

/* What came back for one request. With WIRE_OK, `frame` is one whole frame that nobody has decoded yet. */
typedef struct {
    int result; /* a WireResult, unless a relay lies */
    double seconds;
    size_t size;
    uint8_t frame[MAX_FRAME];
} Heard;

/* Has wire_exchange run on the sandbox's machine. Returns false if that can't be done. */
typedef bool Relay(void *context, const uint8_t *request, size_t size, double timeout, Heard *heard);

typedef struct {
    int requests, replies;
    Relay *relay; /* if set, it takes the place of the descriptors */
    void *relay_context;
    Meter *meter; /* without one, a call is charged its wall time */
    uint32_t sequence;
} Wire;

/* Call once the descriptors are filled in. Returns 0, or an error number. */
int wire_open(Wire *wire);
/* One timed write and read on the descriptors. With a `size` of 0 it only reads. What the meter excuses is neither
 * charged nor counted towards the timeout. Returns false if this process stood still meanwhile, since our own
 * pause would be on the agent's clock. */
bool wire_exchange(const Wire *wire, const uint8_t *request, size_t size, double timeout, Heard *heard);
WireResult wire_await_ready(Wire *wire, double timeout);
WireResult wire_call(Wire *wire, Call call, const uint8_t *body, size_t size, double timeout, Reply *reply);

/* Writes fields 1 to `count` as sfixed32, five bytes each, and returns their size. */
size_t wire_encode_fields(uint8_t *body, const int32_t *values, int count);

#endif
