/* Signals that are to end the process. */
#pragma once

/* Python runs its handler between instructions, so a signal that comes just before a blocking call would wait for as
   long as that does. From now on this one is followed by an alarm each second, which interrupts the call. If Python
   still has not taken it after `patience` of those, it takes its default course. A patience of 0 has no end. */
void signal_insist(int number, int patience);
