/* Plays the kernel's part of a V4L2 webcam, so that OpenCV's real backend runs with no device.
 *
 * Preloaded, it answers video ioctls on /dev/zero. $WEBCAM is a folder with 0.jpg, 1.jpg and so on,
 * and `start`, which holds the monotonic time of the first. The camera is unplugged for as long as a
 * file `unplugged` is there.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 4, BYTES = 1 << 20, RATE = 10 };
static void *buffers[BUFFERS];
static int device = -1, turn;
static long next_frame;

static FILE *in_folder(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("WEBCAM"), name);
    return fopen(path, "rb");
}

static double now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return clock.tv_sec + clock.tv_nsec / 1e9;
}

static int dequeue(struct v4l2_buffer *buffer) {
    double start = 0;
    FILE *file;
    while (!(file = in_folder("start"))) usleep(10000);
    if (fscanf(file, "%lf", &start) != 1) abort();
    fclose(file);
    /* As with a real driver, a full queue keeps its frames and loses those that follow. */
    static long queue[BUFFERS];
    static int queued;
    long latest = (long)((now() - start) * RATE);
    if (!next_frame) next_frame = latest;
    while (queued < BUFFERS && (next_frame <= latest || !queued)) queue[queued++] = next_frame++;
    if (next_frame <= latest) next_frame = latest + 1;
    long frame = queue[0];
    memmove(queue, queue + 1, --queued * sizeof *queue);
    double taken = start + (double)frame / RATE;
    for (double left; (left = taken + 0.03 - now()) > 0;) usleep(left * 1e6 + 1);

    char name[32];
    snprintf(name, sizeof name, "%ld.jpg", frame);
    if (!(file = in_folder(name)) && !(file = in_folder("0.jpg"))) abort();
    buffer->index = turn++ % BUFFERS;
    buffer->bytesused = fread(buffers[buffer->index], 1, BYTES, file);
    fclose(file);
    buffer->length = BYTES;
    buffer->flags = V4L2_BUF_FLAG_MAPPED | V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    buffer->timestamp.tv_sec = (long)taken;
    buffer->timestamp.tv_usec = (taken - (long)taken) * 1e6;
    return 0;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *data = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'V')
        return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(descriptor, request, data);
    device = descriptor;
    FILE *unplugged = in_folder("unplugged");
    if (unplugged) return fclose(unplugged), errno = ENODEV, -1;

    struct v4l2_pix_format *picture = &((struct v4l2_format *)data)->fmt.pix;
    struct v4l2_buffer *buffer = data;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT: case VIDIOC_TRY_FMT:
        *picture = (struct v4l2_pix_format){1280, 720, V4L2_PIX_FMT_MJPEG, .sizeimage = BYTES};
        return 0;
    case VIDIOC_G_PARM: case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, RATE};
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES;
        buffer->m.offset = buffer->index * BYTES;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(buffer);
    case VIDIOC_REQBUFS: case VIDIOC_QBUF: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF:
        return 0;
    }
    return errno = EINVAL, -1;
}

void *mmap(void *at, size_t length, int rights, int flags, int descriptor, off_t offset) {
    void *(*real)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
    if (descriptor < 0 || descriptor != device || length != BYTES)
        return real(at, length, rights, flags, descriptor, offset);
    return buffers[offset / BYTES] = real(at, length, rights | PROT_WRITE, flags, descriptor, 0);
}

void *mmap64(void *at, size_t length, int rights, int flags, int descriptor, off64_t offset) {
    return mmap(at, length, rights, flags, descriptor, offset);
}
