/* Streams and events. Each belongs to the context that was current when it was made. */
#include "queue.h"

#include <string.h>

struct event {
    struct context *context;
    unsigned long long context_id;
    struct mark recorded;
};

API cuStreamCreate(struct stream **stream, unsigned flags)
{
    enum { FLAG_NON_BLOCKING = 1 };
    ENTER(OTHER);
    REQUIRE(need_context());
    *stream = open_stream(current_context(), flags & FLAG_NON_BLOCKING ? NON_BLOCKING : BLOCKING);
    return SUCCESS;
}

API cuStreamDestroy_v2(struct stream *stream)
{
    ENTER(OTHER);
    REQUIRE(resolve_stream(&stream));
    if (stream->kind == LEGACY || stream->kind == PER_THREAD) {
        return INVALID_HANDLE;
    }
    close_stream(stream);
    return SUCCESS;
}

API cuStreamGetCtx(struct stream *stream, struct context **context)
{
    ENTER(OTHER);
    REQUIRE(resolve_stream(&stream));
    *context = stream->context;
    return SUCCESS;
}

API cuStreamQuery(struct stream *stream)
{
    ENTER(WAIT);
    REQUIRE(resolve_stream(&stream));
    return poll_mark(end_of(stream));
}

static int synchronize(struct stream *stream)
{
    REQUIRE(resolve_stream(&stream));
    wait_for(end_of(stream));
    return SUCCESS;
}

API cuStreamSynchronize(struct stream *stream)
{
    ENTER(WAIT);
    return synchronize(stream);
}

/* Whoever adds a callback may sleep until it runs, so the stream finishes at once. */
API cuStreamAddCallback(struct stream *stream, void (*callback)(struct stream *, int, void *),
                        void *data, unsigned flags)
{
    ENTER(WAIT);
    REQUIRE(synchronize(stream));
    callback(stream, SUCCESS, data);
    return SUCCESS;
}

API cuLaunchHostFunc(struct stream *stream, void (*function)(void *), void *data)
{
    ENTER(WAIT);
    REQUIRE(synchronize(stream));
    function(data);
    return SUCCESS;
}

static int need_event(const struct event *event)
{
    REQUIRE(need_init());
    if (!event) {
        return INVALID_HANDLE;
    }
    bool alive = event->context->active && event->context->id == event->context_id;
    return alive ? SUCCESS : CONTEXT_IS_DESTROYED;
}

static int new_event(struct event **event)
{
    REQUIRE(need_context());
    *event = malloc(sizeof **event);
    if (!*event) {
        return OUT_OF_MEMORY;
    }
    **event = (struct event){.context = current_context(), .context_id = current_context()->id};
    return SUCCESS;
}

API cuEventCreate(struct event **event, unsigned flags)
{
    ENTER(OTHER);
    return new_event(event);
}

API cuEventDestroy_v2(struct event *event)
{
    ENTER(OTHER);
    REQUIRE(need_event(event));
    free(event);
    return SUCCESS;
}

API cuEventRecord(struct event *event, struct stream *stream)
{
    ENTER(OTHER);
    REQUIRE(need_event(event));
    REQUIRE(resolve_stream(&stream));
    if (stream->context != event->context) {
        return INVALID_HANDLE;
    }
    event->recorded = end_of(stream);
    return SUCCESS;
}

API cuEventQuery(struct event *event)
{
    ENTER(WAIT);
    REQUIRE(need_event(event));
    return poll_mark(event->recorded);
}

API cuEventSynchronize(struct event *event)
{
    ENTER(WAIT);
    REQUIRE(need_event(event));
    wait_for(event->recorded);
    return SUCCESS;
}

API cuStreamWaitEvent(struct stream *stream, struct event *event, unsigned flags)
{
    ENTER(OTHER);
    REQUIRE(need_event(event));
    REQUIRE(resolve_stream(&stream));
    submit(stream, (struct work){.after = event->recorded});
    return SUCCESS;
}

/* An event of another process has always happened. */
API cuIpcOpenEventHandle(struct event **event, struct ipc_handle handle)
{
    ENTER(OTHER);
    return new_event(event);
}

API cuIpcGetEventHandle(struct ipc_handle *handle, struct event *event)
{
    ENTER(OTHER);
    REQUIRE(need_event(event));
    memset(handle, 0, sizeof *handle);
    return SUCCESS;
}
