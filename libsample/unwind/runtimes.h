/* What V8 and HotSpot promise about their frames. Their code cannot be read, but their stacks say
 * who owns a frame pointer even when stale return addresses lie in the frame. */
#ifndef SPROF_UNWIND_RUNTIMES_H
#define SPROF_UNWIND_RUNTIMES_H

#include "unwind/walk.h"

/* For a last frame without a rule: sets `walk->runtime` if the frame records lead to one's
 * entry. */
void sprof_find_runtime(struct sprof_walk *walk);

/* For a leaf in one of V8's builtins, some of which make a frame only on their slow paths. The kind
 * of frame that the frame pointer leads to may settle it either way. `top` is the word that would
 * be the return address without a frame. */
bool sprof_v8_builtin_lacks_frame(const struct sprof_walk *walk, uint64_t top);
bool sprof_v8_builtin_has_frame(const struct sprof_walk *walk, uint64_t top);

/* For a leaf that V8 compiled, with a return address on top of the stack. */
bool sprof_v8_function_lacks_frame(const struct sprof_walk *walk);

/* For a last frame of HotSpot's that is past its prologue. */
bool sprof_hotspot_owns_frame_pointer(const struct sprof_walk *walk);

#endif
