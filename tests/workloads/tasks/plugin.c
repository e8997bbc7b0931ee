#include "../tasks_spin.h"

__attribute__((visibility("default"))) void run_plugin(long ms)
{
    spin_ms(ms);
}
