// Prints the seconds and the positions of each of several loads: time_load FILE RUNS

#include <objrush.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    for (int run = 0; argc == 3 && run < atoi(argv[2]); run++) {
        objrush_error *error = NULL;
        size_t positions;
        double started = now();
        objrush_mesh *mesh = objrush_load(argv[1], NULL, &error);
        objrush_mesh_positions(mesh, &positions);
        double seconds = now() - started;
        if (!mesh) {
            fprintf(stderr, "%s\n", objrush_error_message(error));
            return 1;
        }
        printf("%.6f %zu\n", seconds, positions);
        objrush_mesh_free(mesh);
    }
    return argc == 3 ? 0 : 2;
}
