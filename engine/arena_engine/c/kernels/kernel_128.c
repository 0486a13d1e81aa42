#include "kernel.h"

#ifdef __SIZEOF_INT128__

#include "bits_128.h"
#include "kernel_integer.h"
#include "kernel_turns.h"

const Kernel KERNEL_128 = {"128", false, WIDTH, offer_turn, play, play_randomly, pick};

#endif
