#include "kernel.h"

#include "bits_64.h"
#include "kernel_integer.h"
#include "kernel_turns.h"

const Kernel KERNEL_64 = {"64", false, WIDTH, offer_turn, play, play_randomly, pick};
