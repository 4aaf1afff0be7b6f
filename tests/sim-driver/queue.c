/* Runs a stream's work as late as CUDA's ordering rules allow, so that a missing wait shows. */
#include "queue.h"

#include <pthread.h>
#include <string.h>

/* A real queue is finite too. Past this length the oldest work runs. */
enum { QUEUE_LIMIT = 1 << 16 };

/* Recursive, since UCX hooks the munmap within free, and may call back in. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct stream *streams;
static unsigned long long last_serial;

struct stream *open_stream(struct context *context, enum stream_kind kind)
{
    pthread_mutex_lock(&lock);
    struct stream *stream = malloc(sizeof *stream);
    if (!stream) {
        abort();
    }
    *stream = (struct stream){.kind = kind, .context = context, .next = streams};
    streams = stream;
    pthread_mutex_unlock(&lock);
    return stream;
}

void close_stream(struct stream *stream)
{
    pthread_mutex_lock(&lock);
    wait_for(end_of(stream));
    struct stream **link = &streams;
    while (*link != stream) {
        link = &(*link)->next;
    }
    *link = stream->next;
    stream->context = NULL;
    pthread_mutex_unlock(&lock);
}

void close_streams_of(const struct context *context)
{
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        if (stream->context == context) {
            close_stream(stream);
        }
    }
    pthread_mutex_unlock(&lock);
}

int resolve_stream(struct stream **stream)
{
    enum { PER_THREAD_HANDLE = 2 };
    REQUIRE(need_init());
    if ((uintptr_t)*stream > PER_THREAD_HANDLE) {
        return (*stream)->context ? SUCCESS : CONTEXT_IS_DESTROYED;
    }
    REQUIRE(need_context());
    enum stream_kind kind = (uintptr_t)*stream == PER_THREAD_HANDLE ? PER_THREAD : LEGACY;
    pthread_mutex_lock(&lock);
    struct stream *found = streams;
    while (found && (found->context != current_context() || found->kind != kind)) {
        found = found->next;
    }
    *stream = found ? found : open_stream(current_context(), kind);
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

void copy_block(struct block to, struct block from, struct shape shape)
{
    for (size_t z = 0; z < shape.depth; z++) {
        for (size_t y = 0; y < shape.height; y++) {
            memmove(to.start + z * to.slice_pitch + y * to.row_pitch,
                    from.start + z * from.slice_pitch + y * from.row_pitch, shape.width);
        }
    }
}

static void drop_first(struct stream *stream)
{
    struct work *work = stream->first;
    stream->first = work->next;
    stream->length--;
    free(work->snapshot);
    free(work);
}

/* The legacy default stream and the blocking streams of its context wait for each other. */
static bool are_ordered(const struct stream *one, const struct stream *other)
{
    return one != other && one->context == other->context &&
           (one->kind == LEGACY || other->kind == LEGACY) && one->kind != NON_BLOCKING &&
           other->kind != NON_BLOCKING;
}

static bool is_pending(struct mark mark)
{
    return mark.stream && mark.stream->first && mark.stream->first->serial <= mark.serial;
}

void wait_for(struct mark mark)
{
    pthread_mutex_lock(&lock);
    while (is_pending(mark)) {
        struct work *work = mark.stream->first;
        wait_for(work->after);
        for (struct stream *other = streams; other; other = other->next) {
            if (other->first && are_ordered(mark.stream, other)) {
                wait_for((struct mark){other, work->serial});
            }
        }
        if (work->from.start) {
            copy_block(work->to, work->from, work->shape);
        } else if (work->to.start) {
            memset(work->to.start, work->fill, work->shape.width);
        }
        drop_first(mark.stream);
    }
    pthread_mutex_unlock(&lock);
}

struct mark submit(struct stream *stream, struct work work)
{
    struct work *entry = malloc(sizeof *entry);
    if (!entry) {
        abort();
    }
    pthread_mutex_lock(&lock);
    if (stream->length == QUEUE_LIMIT) {
        wait_for((struct mark){stream, stream->first->serial});
    }
    work.serial = ++last_serial;
    *entry = work;
    *(stream->first ? &stream->last->next : &stream->first) = entry;
    stream->last = entry;
    stream->length++;
    pthread_mutex_unlock(&lock);
    return (struct mark){stream, work.serial};
}

struct mark end_of(struct stream *stream)
{
    pthread_mutex_lock(&lock);
    struct mark mark = {stream, stream->first ? stream->last->serial : 0};
    for (struct stream *other = streams; other; other = other->next) {
        if (other->first && are_ordered(stream, other) && other->last->serial > mark.serial) {
            mark = submit(stream, (struct work){0});
        }
    }
    pthread_mutex_unlock(&lock);
    return mark;
}

int poll_mark(struct mark mark)
{
    pthread_mutex_lock(&lock);
    bool first_poll = is_pending(mark) && !mark.stream->first->polled;
    if (first_poll) {
        mark.stream->first->polled = true;
    } else {
        wait_for(mark);
    }
    pthread_mutex_unlock(&lock);
    return first_poll ? NOT_READY : SUCCESS;
}

void wait_for_context(const struct context *context)
{
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        if (!context || stream->context == context) {
            wait_for((struct mark){stream, last_serial});
        }
    }
    pthread_mutex_unlock(&lock);
}

void discard_pending(void)
{
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        while (stream->first) {
            drop_first(stream);
        }
    }
    pthread_mutex_unlock(&lock);
}
