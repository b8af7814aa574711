// Asks the questions of a file, and checks each reply against what the file expects.
//
//   replay FILE ADDR udp|tcp|tcp-once CLIENTS DEPTH SECONDS   SECONDS 0 asks each question once
//   replay FILE ADDR await                                    repeats the first question until its reply is right
//
// Each client keeps DEPTH questions open. `tcp-once` makes a connection for each. See `Question` in inputs.py for FILE.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PODS = 110, MAX_CLIENTS = 128, MAX_DEPTH = 64, HEADER = 12, MAX_REPLY = 4608, PATIENCE_MS = 3000 };

struct question {
    uint16_t rcode, answers;
    uint8_t length, question_end, data_length, bytes[121];  // the query, then data that the answer must hold
};

struct client {
    int fd, open, buffered;
    uint8_t input[1 << 16];
};

static const struct question *questions, *pending[1 << 16];
static struct addrinfo *server;
static int poller, is_stream;
static long count, sent, answered, wrong;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void require(int holds, const char *what) {
    if (!holds) perror(what), exit(2);
}

// Whether the name at `at`, compressed or not, is the question's.
static int is_question_name(const uint8_t *reply, int length, int at) {
    for (const uint8_t *label = reply + HEADER;; at += *label + 1, label += *label + 1) {
        if (at + 2 <= length && reply[at] >= 0xc0) at = (reply[at] & 0x3f) << 8 | reply[at + 1];
        if (at + *label >= length || memcmp(reply + at, label, *label + 1)) return 0;
        if (!*label) return 1;
    }
}

static int is_right(const struct question *q, const uint8_t *reply, int length) {
    int end = q->question_end;
    if (length < end || (reply[2] & 0x82) != 0x80 || (reply[3] & 15) != q->rcode) return 0;
    if ((reply[6] << 8 | reply[7]) != q->answers || memcmp(reply + HEADER, q->bytes + HEADER, end - HEADER)) return 0;
    return !q->answers ||
           (is_question_name(reply, length, end) && memmem(reply + end, length - end, q->bytes + q->length, q->data_length));
}

static void judge(struct client *c, const uint8_t *reply, int length) {
    const struct question **asked = &pending[reply[0] << 8 | reply[1]];
    if (length < HEADER || !*asked) { wrong++; return; }
    wrong += !is_right(*asked, reply, length);
    *asked = NULL, answered++, c->open--;
}

static void dial(struct client *c) {
    static unsigned pod;
    int on = 1;
    c->fd = socket(server->ai_family, is_stream ? SOCK_STREAM : SOCK_DGRAM, 0), c->open = c->buffered = 0;
    if (is_stream) setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (server->ai_family == AF_INET) {
        struct sockaddr_in source = {AF_INET, 0, {htonl(0x0af40002 + pod++ % PODS)}, {0}};
        setsockopt(c->fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
        require(!bind(c->fd, (void *)&source, sizeof source), "bind");
    }
    require(!connect(c->fd, server->ai_addr, server->ai_addrlen), "connect");
    epoll_ctl(poller, EPOLL_CTL_ADD, c->fd, &(struct epoll_event){EPOLLIN, {.ptr = c}});
}

static void ask(struct client *c, int n) {
    static uint8_t frames[MAX_DEPTH * sizeof(struct question)];
    struct mmsghdr messages[MAX_DEPTH];
    struct iovec vectors[MAX_DEPTH];
    uint8_t *p = frames;
    for (int i = 0; i < n; i++, sent++, c->open++) {
        const struct question *q = pending[sent & 0xffff] = &questions[sent % count];
        memcpy(p + 2, q->bytes, q->length);
        p[0] = 0, p[1] = q->length, p[2] = sent >> 8, p[3] = sent;
        vectors[i] = (struct iovec){p + 2, q->length};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i], .msg_iovlen = 1};
        p += 2 + q->length;
    }
    if (is_stream) send(c->fd, frames, p - frames, MSG_NOSIGNAL);
    else sendmmsg(c->fd, messages, n, 0);
}

static void read_datagrams(struct client *c) {
    static uint8_t replies[MAX_DEPTH][MAX_REPLY];
    static struct mmsghdr messages[MAX_DEPTH];
    static struct iovec vectors[MAX_DEPTH];
    for (int i = 0; i < MAX_DEPTH; i++) {
        vectors[i] = (struct iovec){replies[i], MAX_REPLY};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i], .msg_iovlen = 1};
    }
    int n = recvmmsg(c->fd, messages, MAX_DEPTH, MSG_DONTWAIT, NULL);
    for (int i = 0; i < n; i++) judge(c, replies[i], messages[i].msg_len);
}

// Returns whether the connection is still open.
static int read_stream(struct client *c) {
    int got = read(c->fd, c->input + c->buffered, sizeof c->input - c->buffered), have = c->buffered + got, at = 0, size;
    if (got <= 0) return 0;
    for (; have - at >= 2 && have - at - 2 >= (size = c->input[at] << 8 | c->input[at + 1]); at += 2 + size)
        judge(c, c->input + at + 2, size);
    memmove(c->input, c->input + at, c->buffered = have - at);
    return 1;
}

static void replay(int once_per_connection, int n, int depth, double seconds) {
    static struct client clients[MAX_CLIENTS];
    struct epoll_event events[MAX_CLIENTS];
    double start = now();
    for (int i = 0; i < n; i++) clients[i].fd = -1, events[i].data.ptr = &clients[i];
    do {
        for (int i = 0; i < n; i++) {
            struct client *c = events[i].data.ptr;
            if (c->fd >= 0 && !is_stream) read_datagrams(c);
            else if (c->fd >= 0 && (!read_stream(c) || (once_per_connection && !c->open))) close(c->fd), c->fd = -1, c->open = 0;
            long left = !seconds ? count - sent : now() < start + seconds ? depth : 0, room = depth - c->open;
            if (left && c->fd < 0) dial(c);
            if (left && room) ask(c, left < room ? left : room);
        }
    } while (answered < sent && (n = epoll_wait(poller, events, MAX_CLIENTS, PATIENCE_MS)) > 0);
    printf("{\"sent\": %ld, \"answered\": %ld, \"wrong\": %ld, \"seconds\": %f}\n", sent, answered, wrong, now() - start);
}

static void await_right_reply(void) {
    static struct client c;
    dial(&c), count = 1;
    while (answered <= wrong) {
        double next = now() + 0.005;
        ask(&c, 1);
        while (answered <= wrong && now() < next)
            if (epoll_wait(poller, &(struct epoll_event){0}, 1, 1) > 0) read_datagrams(&c);
    }
}

int main(int argc, char **argv) {
    int awaits = argc == 4 && !strcmp(argv[3], "await");
    if (!awaits && (argc != 7 || atoi(argv[4]) > MAX_CLIENTS || atoi(argv[5]) > MAX_DEPTH))
        return fputs("usage: see the top of replay.c\n", stderr), 2;
    int file = open(argv[1], O_RDONLY);
    count = lseek(file, 0, SEEK_END) / (long)sizeof *questions;
    questions = mmap(NULL, count * sizeof *questions, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    require(questions != MAP_FAILED, argv[1]);
    require(!getaddrinfo(argv[2], "53", &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &server), argv[2]);
    poller = epoll_create1(0), is_stream = !strncmp(argv[3], "tcp", 3);
    if (awaits) await_right_reply();
    else replay(!strcmp(argv[3], "tcp-once"), atoi(argv[4]), atoi(argv[5]), atof(argv[6]));
}
