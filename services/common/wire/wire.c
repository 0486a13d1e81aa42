#define _GNU_SOURCE

#include "wire.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "alarm.h"

/* libc's own two let a thread be cancelled, which none of ours is, and that costs a move a hundredth. */
#if defined(__linux__) && !defined(read)
#include <sys/syscall.h>
#define read(descriptor, buffer, size) syscall(SYS_read, descriptor, buffer, size)
#define write(descriptor, buffer, size) syscall(SYS_write, descriptor, buffer, size)
#endif

/* A reply: length(4) 0x0D sequence(4) 0x15 action(4) 0x18 status(1), and perhaps 0x22 size detail. */
enum { LENGTH_SIZE = 4, AT_SEQUENCE = 5, AT_ACTION = 10, AT_STATUS = 15, REPLY_SIZE = 16 };

/* Longer than any limit, and short enough that no sum of times overflows. */
static const double MAX_SECONDS = 1e9;

static void put32(uint8_t *at, uint32_t value) {
    for (int i = 0; i < 4; i++) at[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get32(const uint8_t *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

size_t wire_encode_fields(uint8_t *body, const int32_t *values, int count) {
    for (int i = 0; i < count; i++) {
        body[5 * i] = (uint8_t)((i + 1) << 3 | 5);
        put32(body + 5 * i + 1, (uint32_t)values[i]);
    }
    return 5 * (size_t)count;
}

static size_t encode_request(uint8_t *frame, uint32_t sequence, Call call, const uint8_t *body, size_t size) {
    size_t at = LENGTH_SIZE + wire_encode_fields(frame + LENGTH_SIZE, &(int32_t){(int32_t)sequence}, 1);
    frame[at++] = (uint8_t)call;
    if (size >= 0x80) frame[at++] = (uint8_t)(size | 0x80);
    frame[at++] = (uint8_t)(size >= 0x80 ? size >> 7 : size);
    if (size) memcpy(frame + at, body, size);
    put32(frame, (uint32_t)(at + size - LENGTH_SIZE));
    return at + size;
}

static bool decode_detail(const uint8_t *tail, size_t size, Detail *detail) {
    if (size == 0) return true;
    if (size < 3 || tail[0] != 0x22) return false;
    size_t header = tail[1] & 0x80 ? 3 : 2;
    size_t declared = header == 3 ? (tail[1] & 0x7Fu) | (size_t)tail[2] << 7 : tail[1];
    if (declared != size - header || declared > MAX_DETAIL) return false;
    if (header == 3 && declared < 0x80) return false; /* a padded length, which no encoder writes */
    memcpy(detail->text, tail + header, declared);
    detail->size = declared;
    return true;
}

static bool decode_reply(const uint8_t *frame, size_t size, uint32_t sequence, Reply *reply) {
    if (frame[AT_SEQUENCE - 1] != 0x0D || frame[AT_ACTION - 1] != 0x15 || frame[AT_STATUS - 1] != 0x18) return false;
    if (get32(frame + AT_SEQUENCE) != sequence || frame[AT_STATUS] > REPLY_LOAD_FAILED) return false;
    reply->action = (int32_t)get32(frame + AT_ACTION);
    reply->status = (ReplyStatus)frame[AT_STATUS];
    return decode_detail(frame + REPLY_SIZE, size - REPLY_SIZE, &reply->detail);
}

/* After a timeout it can be called again, and goes on from the `heard->size` bytes that it has. */
static WireResult receive(const Wire *wire, double deadline, Heard *heard) {
    size_t size = heard->size;
    for (;;) {
        ssize_t count = read(wire->replies, heard->frame + size, sizeof heard->frame - size);
        if (count == 0) return WIRE_CLOSED;
        if (count < 0 && errno != EINTR) return WIRE_SYSTEM_ERROR;
        if (count > 0) size += (size_t)count;
        if (size >= LENGTH_SIZE) {
            uint64_t whole = LENGTH_SIZE + (uint64_t)get32(heard->frame);
            if (whole < REPLY_SIZE || whole > MAX_FRAME || size > whole) return WIRE_GARBAGE;
            if (size == whole) {
                heard->size = size;
                return WIRE_OK;
            }
        }
        if (alarm_clock() >= deadline) return heard->size = size, WIRE_TIMEOUT;
    }
}

static WireResult send_frame(const Wire *wire, const uint8_t *frame, size_t size) {
    ssize_t count;
    do {
        count = write(wire->requests, frame, size);
    } while (count < 0 && errno == EINTR);
    if (count == (ssize_t)size) return WIRE_OK;
    /* A full pipe means that the sandbox answers calls without reading them. */
    if (count >= 0 || errno == EAGAIN) return WIRE_GARBAGE;
    return errno == EPIPE ? WIRE_CLOSED : WIRE_SYSTEM_ERROR;
}

int wire_open(Wire *wire) {
    if (fcntl(wire->requests, F_SETFL, O_NONBLOCK) < 0 || fcntl(wire->replies, F_SETFL, 0) < 0) return errno;
    return alarm_start();
}

bool wire_exchange(const Wire *wire, const uint8_t *request, size_t size, double timeout, Heard *heard) {
    heard->size = 0;
    double started = alarm_set(timeout);
    if (wire->meter) started = meter_begin(wire->meter, started);
    double ended = started;
    WireResult sent = size ? send_frame(wire, request, size) : WIRE_OK, result;
    if (wire->meter) meter_sent(wire->replies, started);
    for (heard->seconds = 0;; alarm_move(ended + timeout - heard->seconds)) {
        double since = ended;
        result = sent == WIRE_OK ? receive(wire, since + timeout - heard->seconds, heard) : sent;
        int error = errno;
        ended = alarm_clock();
        double excused = wire->meter ? meter_excuse(wire->meter, ended - since, ended) : 0;
        errno = error;
        heard->seconds += ended - since - excused;
        if (result != WIRE_TIMEOUT || excused == 0 || heard->seconds >= timeout) break;
        if (ended - started > MAX_STRETCH * timeout + MAX_EXTRA_SECONDS) {
            meter_conditions(wire->meter)->starved = true;
            break;
        }
    }
    if (result != WIRE_OK) heard->size = 0;
    heard->result = (int)result;
    alarm_clear();
    return !alarm_stood_still(started, ended);
}

/* Whether wire_exchange can have heard this. The relay runs beside agent code, so it is not taken on trust. */
static bool is_possible(const Heard *heard) {
    if (!(heard->seconds >= 0 && heard->seconds < MAX_SECONDS)) return false;
    if (heard->result != WIRE_OK) return heard->result > WIRE_OK && heard->result < WIRE_SYSTEM_ERROR;
    return heard->size >= REPLY_SIZE && heard->size <= MAX_FRAME && heard->size - LENGTH_SIZE == get32(heard->frame);
}

static WireResult converse(const Wire *wire, const uint8_t *request, size_t size, double timeout, Reply *reply) {
    Heard heard;
    reply->detail.size = 0;
    bool trusted = wire->relay ? wire->relay(wire->relay_context, request, size, timeout, &heard) && is_possible(&heard)
                               : wire_exchange(wire, request, size, timeout, &heard);
    if (!trusted) {
        reply->seconds = 0;
        errno = ECONNABORTED;
        return WIRE_SYSTEM_ERROR;
    }
    reply->seconds = heard.seconds;
    if (heard.result != WIRE_OK) return (WireResult)heard.result;
    return decode_reply(heard.frame, heard.size, wire->sequence, reply) ? WIRE_OK : WIRE_GARBAGE;
}

WireResult wire_await_ready(Wire *wire, double timeout) {
    Reply reply;
    return converse(wire, NULL, 0, timeout, &reply);
}

WireResult wire_call(Wire *wire, Call call, const uint8_t *body, size_t size, double timeout, Reply *reply) {
    uint8_t frame[MAX_FRAME];
    size = encode_request(frame, ++wire->sequence, call, body, size);
    WireResult result = converse(wire, frame, size, timeout, reply);
    return result == WIRE_OK && reply->seconds > timeout ? WIRE_TIMEOUT : result;
}
