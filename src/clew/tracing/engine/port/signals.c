#include "port/cpython.h"
#include "port/signals.h"

#ifdef MS_WINDOWS
void
signal_insist(int Py_UNUSED(number), int Py_UNUSED(patience))
{
}
#else
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t received, alarms_left;

static void on_signal(int number);

static void
on_alarm(int Py_UNUSED(number))
{
    if (PyOS_getsig(received) != on_signal) {
        return;
    }
    if (alarms_left && !--alarms_left) {
        PyOS_setsig(received, SIG_DFL);
        kill(getpid(), received);
    }
    alarm(1);
}

static void
on_signal(int number)
{
    int error = errno;
    received = number;
    PyErr_SetInterruptEx(number);
    PyOS_setsig(SIGALRM, on_alarm);
    alarm(1);
    errno = error;
}

void
signal_insist(int number, int patience)
{
    alarms_left = patience;
    PyOS_setsig(number, on_signal);
}
#endif
