/* The ways of charging a profile's samples to a table's rows. */
#ifndef SPROF_TABLE_CHARGE_H
#define SPROF_TABLE_CHARGE_H

#include "table/table.h"

/* One frame of a stack. */
struct sprof_call {
    const struct sprof_profile *profile;
    const struct sprof_frame *frame;
    const struct sprof_frame *caller; /* "[truncated]" or NULL for the outermost */
    void *context;
    uint32_t stack; /* whose place has the frame */
};

/* Fills in the zeroed subject. False: the frame belongs to no row. */
typedef bool sprof_frame_namer(const struct sprof_call *call, struct sprof_subject *subject);

/* Self goes to the innermost frame's row, and total once to each row on the stack. It visits each
 * node of the stack tree once, however many stacks share it. */
void sprof_charge_frames(struct sprof_table *table, sprof_frame_namer *namer, void *context);

/* Likewise, and quicker, for a namer that looks at nothing but the frame. */
void sprof_charge_lone_frames(struct sprof_table *table, sprof_frame_namer *namer);

/* Likewise, but self goes to the innermost frame that has a row. */
void sprof_charge_nearest_frames(struct sprof_table *table, sprof_frame_namer *namer,
                                 void *context);

typedef void sprof_cell_namer(struct sprof_table *table, const struct sprof_cell *cell,
                              struct sprof_subject *subject);

/* Each sample goes to one row, whose self and total are therefore equal. */
void sprof_charge_cells(struct sprof_table *table, sprof_cell_namer *namer);

/* The subject that is a frame's function, and the one that is its line. */
struct sprof_subject sprof_function_subject(const struct sprof_profile *profile,
                                            const struct sprof_frame *frame);
struct sprof_subject sprof_line_subject(const struct sprof_profile *profile,
                                        const struct sprof_frame *frame);

#endif
