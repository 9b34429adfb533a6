/* Damages the block on standard input many times over, and runs the kernel on each copy that it accepts.
 * Built with the sanitizers, it stops at any stray access or overflow. Prints how many were opened and refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"

#define ROUNDS 6

int main(int argc, char **argv)
{
    static uint8_t sound[1 << 20];
    static int8_t rss_dbm[ROUNDS * KERNEL_MAX_CHANNELS * KERNEL_MAX_NODES * KERNEL_MAX_NODES];
    const uint16_t elapsed_ms[ROUNDS] = {65535, 80, 0, 900, 9999, 80};
    const size_t size = fread(sound, 1, sizeof sound, stdin);
    const size_t front = sizeof(model_header_t) + sizeof(model_settings_t);
    const long copies = argc > 1 ? atol(argv[1]) : 0;
    long opened = 0;
    /* Readings near the baseline reach every stage. Those that are far from it stop at a mismatch. */
    void *first = calloc(1, binding_instance_bytes());
    if (binding_open(first, sound, size) != KERNEL_OPENED)
        return 1;
    const size_t nodes = kernel.node_count, rows = kernel.channel_count * nodes;
    for (size_t row = 0; row < ROUNDS * rows; row++) {
        const link_row_t *links = (const link_row_t *)table_row(&kernel.model.links, (uint16_t)(row % rows));
        const link_entry_t *entry = (const link_entry_t *)(links + 1);
        for (size_t link = 0; link < links->count; link++) {
            const int change_db = row / rows == ROUNDS - 1 ? rand() : rand() % 8 ? rand() % 3 : -rand() % 12;
            rss_dbm[row * nodes + entry[link].sender] =
                (int8_t)(kernel.links[links->first_link + link].reference_dbm + change_db % 256);
        }
    }
    free(first);
    for (long copy = 0; copy < copies; copy++) {
        uint8_t *block = memcpy(malloc(size), sound, size);
        void *instance = calloc(1, binding_instance_bytes());
        kernel_fix_t fixes[ROUNDS];
        for (int changes = 1 + rand() % 4; changes; changes--)
            block[(size_t)rand() % (rand() % 4 ? front : size)] = (uint8_t)(rand() % 3 ? rand() : -(rand() % 2));
        if (binding_open(instance, block, size) == KERNEL_OPENED) {
            binding_locate(instance, ROUNDS, rss_dbm, elapsed_ms, fixes, NULL);
            opened++;
        }
        free(instance);
        free(block);
    }
    printf("%ld %ld\n", opened, copies - opened);
    return 0;
}
