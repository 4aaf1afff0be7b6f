/* Point-to-point calls. Each rank sends to its right, which on one rank is itself. */
#include "cases.h"

enum { TAG = 7, LATER_TAG = 8 };

#define SEND_ARGUMENTS(buffer) buffer, variant.count, variant.type, right, TAG, world
#define RECEIVE_ARGUMENTS(buffer) buffer, variant.count, variant.type, left, TAG, world

static void wait_and_record(MPI_Request *request, const char *buffer)
{
    MPI_Status status;
    MPI_Wait(request, &status);
    record_buffer(buffer);
    record_status(&status, variant.type);
}

typedef int send_function(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void in_send_mode(send_function *send, request_function *start, request_function *init)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    char *zeros = calloc(variant.count + 1, sizeof(unsigned));
    MPI_Request sending = MPI_REQUEST_NULL, receiving;
    if (variant.form == PERSISTENT) {
        init(SEND_ARGUMENTS(from), &sending);
        MPI_Recv_init(RECEIVE_ARGUMENTS(to), &receiving);
    }
    for (int round = 0; round < 3; round++) {
        refill();
        variant.form == PERSISTENT ? MPI_Start(&receiving) : MPI_Irecv(RECEIVE_ARGUMENTS(to), &receiving);
        /* A ready send needs the receive to be posted. */
        MPI_Barrier(world);
        switch (variant.form) {
        case BLOCKING: send(SEND_ARGUMENTS(from)); break;
        case NONBLOCKING: start(SEND_ARGUMENTS(from), &sending); break;
        case PERSISTENT: MPI_Start(&sending); break;
        }
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
        /* The buffer is ours again, whether or not the message has arrived. */
        record_buffer(from);
        write_buffer(from + variant.shape->lower_bound, zeros, variant.count * sizeof(unsigned));
        wait_and_record(&receiving, to);
    }
    if (variant.form == PERSISTENT) {
        MPI_Request_free(&sending);
        MPI_Request_free(&receiving);
    }
    free(zeros);
}

CASE(p2p, send, SHAPES | COUNTS | FORMS) { in_send_mode(MPI_Send, MPI_Isend, MPI_Send_init); }
CASE(p2p, ssend, SHAPES | COUNTS | FORMS) { in_send_mode(MPI_Ssend, MPI_Issend, MPI_Ssend_init); }
CASE(p2p, rsend, SHAPES | COUNTS | FORMS) { in_send_mode(MPI_Rsend, MPI_Irsend, MPI_Rsend_init); }

CASE(p2p, bsend, SHAPES | COUNTS | FORMS)
{
    /* Past its eager limit, ob1 restarts a Bsend from stale memory (seen on 4.1.4 and 5.0.10). */
    enum { SHORT = 20 };
    int size;
    variant.count = variant.form == PERSISTENT && variant.count > SHORT ? SHORT : variant.count;
    MPI_Pack_size(variant.count, variant.type, world, &size);
    size = 4 * (size + MPI_BSEND_OVERHEAD) + 65536;
    void *room = malloc(size);
    MPI_Buffer_attach(room, size);
    in_send_mode(MPI_Bsend, MPI_Ibsend, MPI_Bsend_init);
    MPI_Buffer_detach(&room, &size);
    free(room);
}

/* The message waits for a wildcard receive that has room for more, and ends within an element. */
CASE(p2p, short_message, SHAPES | COUNTS | FORMS)
{
    int length = variant.count * variant.shape->length / 2 + 1;
    char *from = new_buffer(INPUT, length, MPI_UNSIGNED), *to = elements(OUTPUT, variant.count + 1);
    MPI_Request sending, receiving;
    MPI_Status status;
    MPI_Isend(from, length, MPI_UNSIGNED, right, TAG, world, &sending);
    MPI_Probe(left, TAG, world, &status);
    MPI_Get_count(&status, MPI_UNSIGNED, &length);
    record_number("probed length", length);
    if (variant.form == BLOCKING) {
        MPI_Recv(to, variant.count + 1, variant.type, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
    } else if (variant.form == NONBLOCKING) {
        MPI_Irecv(to, variant.count + 1, variant.type, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &receiving);
        MPI_Wait(&receiving, &status);
    } else {
        MPI_Recv_init(to, variant.count + 1, variant.type, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &receiving);
        MPI_Start(&receiving);
        MPI_Wait(&receiving, &status);
        MPI_Request_free(&receiving);
    }
    record_buffer(to);
    record_status(&status, variant.type);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

static void exchange(int destination, int source)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Status status;
    MPI_Sendrecv(from, variant.count, variant.type, destination, TAG, to, variant.count, variant.type, source, TAG,
                 world, &status);
    record_buffer(to);
    record_status(&status, variant.type);
}

CASE(p2p, sendrecv, SHAPES | COUNTS) { exchange(right, left); }
CASE(p2p, to_self, SHAPES | COUNTS) { exchange(rank, rank); }
CASE(p2p, proc_null, SHAPES) { exchange(right ? right : MPI_PROC_NULL, rank ? left : MPI_PROC_NULL); }

static void replace(int destination, int source)
{
    char *both = elements(IN_OUT, variant.count);
    MPI_Status status;
    MPI_Sendrecv_replace(both, variant.count, variant.type, destination, TAG, source, TAG, world, &status);
    record_buffer(both);
    record_status(&status, variant.type);
}

CASE(p2p, sendrecv_replace, SHAPES | COUNTS)
{
    replace(right, left);
    replace(rank, rank);
    replace(right ? right : MPI_PROC_NULL, rank ? left : MPI_PROC_NULL);
}

#ifdef HAS_SESSIONS
CASE(p2p, isendrecv, SHAPES | COUNTS)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Request request;
    MPI_Isendrecv(from, variant.count, variant.type, right, TAG, RECEIVE_ARGUMENTS(to), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    record_buffer(to);
    MPI_Isendrecv_replace(to, variant.count, variant.type, right, TAG, left, TAG, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

CASE(p2p, matched_probe, SHAPES | COUNTS)
{
    for (int blocking = 0; blocking < 2; blocking++) {
        char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
        MPI_Request sending, receiving;
        MPI_Message message;
        MPI_Status status;
        MPI_Isend(SEND_ARGUMENTS(from), &sending);
        if (blocking) {
            MPI_Mprobe(left, TAG, world, &message, &status);
            MPI_Mrecv(to, variant.count, variant.type, &message, &status);
            record_buffer(to);
            record_status(&status, variant.type);
        } else {
            for (int found = 0; !found;) {
                MPI_Improbe(left, TAG, world, &found, &message, &status);
            }
            MPI_Imrecv(to, variant.count, variant.type, &message, &receiving);
            wait_and_record(&receiving, to);
        }
        EXPECT(message == MPI_MESSAGE_NULL);
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
    }
}

/* A cancelled receive writes nothing, and a persistent one can then be started again. */
CASE(p2p, cancel, SHAPES)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Request request;
    MPI_Irecv(RECEIVE_ARGUMENTS(to), &request);
    MPI_Cancel(&request);
    wait_and_record(&request, to);

    MPI_Recv_init(RECEIVE_ARGUMENTS(to), &request);
    MPI_Start(&request);
    MPI_Cancel(&request);
    wait_and_record(&request, to);
    MPI_Start(&request);
    MPI_Barrier(world);
    MPI_Send(SEND_ARGUMENTS(from));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    record_buffer(to);
    MPI_Request_free(&request);
}

CASE(p2p, freed_send, SHAPES | COUNTS)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Request request;
    MPI_Isend(SEND_ARGUMENTS(from), &request);
    MPI_Request_free(&request);
    MPI_Recv(RECEIVE_ARGUMENTS(to), MPI_STATUS_IGNORE);
    record_buffer(to);
    MPI_Barrier(world);
}

/* Only a later message tells that a freed receive is done. That holds for short messages, which
 * arrive in one piece. */
CASE(p2p, freed_receive, SHAPES)
{
    enum { COUNT = 5 };
    char *from = elements(INPUT, COUNT), *to = elements(OUTPUT, COUNT);
    MPI_Request request;
    MPI_Irecv(to, COUNT, variant.type, left, TAG, world, &request);
    MPI_Request_free(&request);
    MPI_Barrier(world);
    MPI_Ssend(from, COUNT, variant.type, right, TAG, world);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, right, LATER_TAG, NULL, 0, MPI_BYTE, left, LATER_TAG, world, MPI_STATUS_IGNORE);
    record_buffer(to);
}

CASE(p2p, freed_type_and_communicator, SHAPES | COUNTS)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Type_contiguous(variant.count, variant.type, &type);
    MPI_Type_commit(&type);
    MPI_Comm_dup(world, &comm);
    MPI_Irecv(to, 1, type, left, TAG, comm, &requests[0]);
    MPI_Isend(from, 1, type, right, TAG, comm, &requests[1]);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Receives a message into half the room that it needs. Returns the class of the error. */
static int receive_too_much(char *to, int count)
{
    char *from = new_buffer(INPUT, 2 * count, MPI_UNSIGNED);
    MPI_Request sending, receiving;
    int error;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Isend(from, 2 * count, MPI_UNSIGNED, right, TAG, world, &sending);
    if (variant.form == BLOCKING) {
        error = MPI_Recv(to, count, MPI_UNSIGNED, left, TAG, world, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(to, count, MPI_UNSIGNED, left, TAG, world, &receiving);
        error = MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    MPI_Error_class(error, &error);
    return error;
}

/* What a truncated receive leaves in its buffer is undefined, so only what follows is compared. */
CASE(p2p, truncation, FORMS)
{
    enum { COUNT = 4, SIZE = COUNT * sizeof(unsigned) };
    char *to = new_sparse_buffer(OUTPUT, 3 * SIZE);
    watch(to + SIZE, 2 * SIZE);
    record_number("error class", receive_too_much(to, COUNT));
}

/* Open MPI itself overruns the buffer of a long truncated receive (4.1.6 pml_ob1_recvreq.c), so this
 * has no host run, and holds only where the receive is staged. */
CASE(staged, long_truncation, FORMS | NO_CONTROL | ON_REQUEST)
{
    enum { COUNT = 20000, SIZE = COUNT * sizeof(unsigned) };
    static char before[SIZE], after[SIZE];
    char *to = new_buffer(OUTPUT, 2 * COUNT, MPI_UNSIGNED);
    read_buffer(before, to + SIZE, SIZE);
    EXPECT(receive_too_much(to, COUNT) == MPI_ERR_TRUNCATE);
    read_buffer(after, to + SIZE, SIZE);
    EXPECT(memcmp(before, after, SIZE) == 0);
}

/* Two receives own alternate blocks of one buffer, and the first posted finishes last. */
CASE(p2p, interleaved, COUNTS)
{
    MPI_Datatype alternate;
    MPI_Type_vector(variant.count, 1, 2, MPI_UNSIGNED, &alternate);
    MPI_Type_commit(&alternate);
    char *from = elements(INPUT, 2 * variant.count), *to = elements(OUTPUT, 2 * variant.count);
    MPI_Request requests[2];
    MPI_Irecv(to, 1, alternate, left, LATER_TAG, world, &requests[0]);
    MPI_Irecv(to + sizeof(unsigned), 1, alternate, left, TAG, world, &requests[1]);
    MPI_Send(from, 1, alternate, right, TAG, world);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Send(from + sizeof(unsigned), 1, alternate, right, LATER_TAG, world);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Type_free(&alternate);
}

/* Many messages with one tag, from and to both kinds of memory, must keep their order. `how` says
 * which call finishes them. */
static void finish_many(int how)
{
    enum { MESSAGES = 12, ALL = 2 * MESSAGES };
    MPI_Request requests[ALL];
    for (int i = 0; i < MESSAGES; i++) {
        int count = i % 2 ? variant.count : 1;
        char *from = elements(i % 3 ? INPUT : ALWAYS_HOST, count), *to = elements(i % 5 ? OUTPUT : ALWAYS_HOST, count);
        MPI_Recv_init(to, count, variant.type, left, TAG, world, &requests[i]);
        MPI_Send_init(from, count, variant.type, right, TAG, world, &requests[MESSAGES + i]);
    }
    MPI_Startall(ALL, requests);
    for (int done = 0, now = 0, index, indices[ALL]; done < ALL; done += now) {
        switch (how) {
        case 0: now = ALL + MPI_Waitall(ALL, requests, MPI_STATUSES_IGNORE); break;
        case 1: now = 1 + MPI_Waitany(ALL, requests, &index, MPI_STATUS_IGNORE); break;
        case 2: MPI_Waitsome(ALL, requests, &now, indices, MPI_STATUSES_IGNORE); break;
        case 3: MPI_Test(&requests[done], &now, MPI_STATUS_IGNORE); break;
        case 4: MPI_Testany(ALL, requests, &index, &now, MPI_STATUS_IGNORE); break;
        case 5: MPI_Testsome(ALL, requests, &now, indices, MPI_STATUSES_IGNORE); break;
        case 6: MPI_Request_get_status(requests[done], &now, MPI_STATUS_IGNORE); break;
        default: MPI_Testall(ALL, requests, &now, MPI_STATUSES_IGNORE); now *= ALL;
        }
    }
    record_buffers();
    MPI_Waitall(ALL, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < ALL; i++) {
        /* Fortran knows a request by this number. */
        EXPECT(MPI_Request_f2c(MPI_Request_c2f(requests[i])) == requests[i]);
        MPI_Request_free(&requests[i]);
    }
}

CASE(p2p, every_wait_and_test, 0)
{
    for (int how = 0; how < 8; how++) {
        finish_many(how);
    }
}

/* Past every eager limit and pipeline threshold. */
CASE(p2p, large, 0)
{
    variant.count = (1 << 20) + 3;
    exchange(right, left);
    variant.count = 1 << 14;
    exchange(rank, rank);
}
