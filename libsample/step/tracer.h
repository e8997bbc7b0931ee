/* The process that does the stepping. A thread whose tracer dies in mid-step is killed by its next
 * trap, so this is not sprof itself: it outlives sprof for just long enough to let go. */
#ifndef SPROF_STEP_TRACER_H
#define SPROF_STEP_TRACER_H

/* Call it in a forked child. It talks on `socket_fd` as step/message.h says. */
_Noreturn void sprof_tracer_main(int socket_fd);

#endif
