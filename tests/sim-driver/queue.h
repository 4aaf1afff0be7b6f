/* Work that streams hold back until somebody waits for it. */
#ifndef SIM_QUEUE_H
#define SIM_QUEUE_H

#include "driver.h"

/* One side of a copy, at an address that the driver can reach. */
struct block {
    char *start;
    size_t row_pitch, slice_pitch;
};

struct shape {
    size_t width, height, depth;
};

struct stream;

/* All that was put on a stream up to that moment. */
struct mark {
    struct stream *stream;
    unsigned long long serial;
};

/* Work with an empty shape only waits. */
struct work {
    struct mark after;
    struct block to, from;
    struct shape shape;
    int fill;       /* The byte to write where there is no source. */
    char *snapshot; /* Freed once the work is done. */
    unsigned long long serial;
    bool polled;
    struct work *next;
};

/* Never freed, as marks may outlive it. */
struct stream {
    enum stream_kind { LEGACY, PER_THREAD, BLOCKING, NON_BLOCKING } kind;
    struct context *context; /* NULL once the stream or its context is destroyed. */
    struct work *first, *last;
    int length;
    struct stream *next;
};

struct stream *open_stream(struct context *context, enum stream_kind kind);
void close_stream(struct stream *stream);
void close_streams_of(const struct context *context);

/* Replaces the handle of a default stream with that stream of the current context. */
int resolve_stream(struct stream **stream);

void copy_block(struct block to, struct block from, struct shape shape);

struct mark submit(struct stream *stream, struct work work);
struct mark end_of(struct stream *stream);
void wait_for(struct mark mark);

/* Unfinished work is NOT_READY when it is first polled, and finishes at the next poll. */
int poll_mark(struct mark mark);

/* Finishes the work of one context, or of all for NULL. */
void wait_for_context(const struct context *context);
void discard_pending(void);

#endif
