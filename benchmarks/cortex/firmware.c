/* Calls a function on each row of rows.bin, and writes what each call gave and cost to results.bin.
 * Files are the host's, through Arm's semihosting. */

#include <stdint.h>
#include <string.h>

#include "model.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define COPROCESSORS REGISTER(0xE000ED88)
#define TICK_CONTROL REGISTER(0xE000E010)
#define TICK_RELOAD REGISTER(0xE000E014)
#define TICKS REGISTER(0xE000E018)

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18, FINISHED = 0x20026, FAILED = 0x20023 };
enum { TICK_MASK = 0xFFFFFF, PAINT = 0x5AA5C33C, PAINTED_WORDS = 2048 };

typedef struct {
    uint32_t ticks, stack;
} Cost;

static float x[RBFRONT_N_INPUTS], gradient[RBFRONT_N_OUTPUTS * RBFRONT_N_INPUTS];
static struct {
    float y[RBFRONT_N_OUTPUTS];
    Cost costs[5];
} result;

static int host(int operation, const void *arguments)
{
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static int with_file(int operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const uintptr_t arguments[] = {a, b, c};
    return host(operation, arguments);
}

static void nothing(void) {}
static void thousand(void) { __asm__ volatile(".rept 1000\n nop\n .endr"); }
static void check(void) { rbfront_check(x, NULL); }
static void differentiate(void) { rbfront_gradient(x, result.y, gradient); }
static void predict(void) { rbfront_predict(x, result.y); }

/* The stack that a call used is that in which the paint is gone. */
__attribute__((noipa)) static uint64_t cost_of(void (*call)(void))
{
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    int words = PAINTED_WORDS;
    for (int i = 1; i <= words; i++)
        top[-i] = PAINT;
    TICKS = 0;
    const uint32_t before = TICKS;
    call();
    const uint32_t ticks = (before - TICKS) & TICK_MASK;
    while (words && top[-words] == PAINT)
        words--;
    return ticks | (uint64_t)(4 * words) << 32;
}

__attribute__((noinline)) static void run(void)
{
    void (*const calls[])(void) = {nothing, thousand, check, differentiate, predict};
    const int rows = with_file(OPEN, (uintptr_t) "rows.bin", 1, strlen("rows.bin"));
    const int results = with_file(OPEN, (uintptr_t) "results.bin", 5, strlen("results.bin"));

    while (with_file(READ, rows, (uintptr_t)x, sizeof x) == 0) {
        for (int i = 0; i < 5; i++) {
            const uint64_t cost = cost_of(calls[i]);
            result.costs[i] = (Cost){(uint32_t)cost, (uint32_t)(cost >> 32)};
        }
        with_file(WRITE, results, (uintptr_t)&result, sizeof result);
    }
}

void reset(void)
{
    COPROCESSORS |= 0xF << 20; /* Switch on the floating-point unit. */
    __asm__ volatile("dsb\n isb");
    TICK_RELOAD = TICK_MASK;
    TICK_CONTROL = 5;
    run();
    host(EXIT, (void *)FINISHED);
}

static void fault(void) { host(EXIT, (void *)FAILED); }

__attribute__((used, section(".vectors"))) void (*const vectors[])(void) = {
    (void (*)(void))0x20100000, reset, fault, fault};
