/* Every view is one of these: rows, and a list of columns that read values from a row. */
#ifndef SPROF_TABLE_TABLE_H
#define SPROF_TABLE_TABLE_H

#include "analysis/profile.h"
#include "source/sources.h"
#include "support/arena.h"
#include "table/trail.h"

/* What a row is about. A view fills the fields that tell its rows apart, and leaves the rest 0.
 * Strings are interned. It is a map key, and has no padding. */
struct sprof_subject {
    const struct sprof_function *function;
    const struct sprof_module *module;
    const char *file;
    const char *thread;
    const char *process;
    const char *data;         /* a variable's name */
    struct sprof_row *parent; /* in a tree */
    void *detail;             /* what else the view knows of it */
    uint64_t address;
    uint64_t attribute; /* the value of the one that the view is about */
    uint32_t line;
    uint32_t cpu;
    int32_t pid;
    int32_t tid;
};

struct sprof_row {
    const char *guide;         /* the lines that tie it to its parent in text; or NULL */
    uint64_t rank;             /* sorts before any cost, highest first */
    uint64_t members;          /* how many things a row gathers, where its view counts them */
    uint32_t depth;            /* in a tree */
    uint32_t mark;             /* scratch, for whatever is filling or arranging the table */
    struct sprof_cost costs[]; /* self for each event, then total for each */
};

struct sprof_value {
    enum {
        SPROF_VALUE_UNKNOWN,
        SPROF_VALUE_TEXT,
        SPROF_VALUE_INTEGER,
        SPROF_VALUE_ADDRESS,
        SPROF_VALUE_PERCENT,
        SPROF_VALUE_REAL,
        SPROF_VALUE_LIST, /* not in text */
    } kind;
    bool is_rough; /* a share that rests on too few samples */
    union {
        const char *text;
        uint64_t integer; /* or address */
        double percent;
        double real;
        const struct sprof_list *list;
    };
};

/* Items with the same fields, none of them a list. The first is text, and all that CSV shows.
 * Without fields it is a list of bare values, for JSON only. */
struct sprof_list {
    const char *const *fields;
    size_t field_count;
    size_t item_count;
    struct sprof_value values[]; /* item by item */
};

/* Unknown for NULL. */
static inline struct sprof_value sprof_text_value(const char *text)
{
    return (struct sprof_value){.kind = text ? SPROF_VALUE_TEXT : SPROF_VALUE_UNKNOWN,
                                .text = text};
}

static inline struct sprof_value sprof_integer_value(bool known, uint64_t number)
{
    return (struct sprof_value){.kind = known ? SPROF_VALUE_INTEGER : SPROF_VALUE_UNKNOWN,
                                .integer = number};
}

enum sprof_column_flag {
    SPROF_COLUMN_RIGHT = 1 << 0,     /* aligned to the right in text */
    SPROF_COLUMN_KEEP_END = 1 << 1,  /* when too wide, loses its start and not its end */
    SPROF_COLUMN_FAINT = 1 << 2,     /* of less interest */
    SPROF_COLUMN_HEAT = 1 << 3,      /* coloured by its percentage */
    SPROF_COLUMN_NOT_A_KEY = 1 << 4, /* too costly to sort by */
    SPROF_COLUMN_GUIDED = 1 << 5,    /* follows the row's guide */
    SPROF_COLUMN_NARROW = 1 << 6,    /* cut sooner than others */
    SPROF_COLUMN_OPTIONAL = 1 << 7,  /* left out of text when no row knows it */
    SPROF_COLUMN_WHOLE = 1 << 8,     /* never cut */
};

#define SPROF_MAX_FIELD_DEPTH 3

struct sprof_table;
struct sprof_terminal;

struct sprof_column {
    /* The path to its field in JSON, which CSV joins with dots. Empty: in text only. */
    const char *field[SPROF_MAX_FIELD_DEPTH];
    const char *heading; /* NULL: not in text */
    const char *group;   /* a heading over adjacent columns; or NULL */
    unsigned flags;
    size_t argument; /* for `get` */
    struct sprof_value (*get)(struct sprof_table *table, const struct sprof_row *row,
                              size_t argument);
};

enum sprof_order {
    SPROF_ORDER_SELF,
    SPROF_ORDER_TOTAL
};

/* False stops the visits. */
typedef bool sprof_row_visitor(struct sprof_table *table, const struct sprof_row *row,
                               void *context);

/* Running out of memory sets `failed` for good, so its user checks once, at the end. */
struct sprof_table {
    struct sprof_profile *profile;
    const char *title; /* for text; or NULL */
    SPROF_VEC(struct sprof_column) columns;
    struct sprof_map all_rows;
    SPROF_VEC(struct sprof_row *) rows; /* those to print, in order, once arranged */
    size_t rows_left_out;               /* too small to be made */
    SPROF_VEC(const char *) notes;      /* for the summary */
    /* For rows that do not read well as columns of text; or NULL. False when memory runs out. */
    bool (*print_text)(struct sprof_table *table, const struct sprof_terminal *terminal);
    /* For rows that are too many to keep: makes each in turn, in place of `rows`. Or NULL. */
    bool (*stream_rows)(struct sprof_table *table, sprof_row_visitor *visit, void *context);
    struct sprof_row **location_rows; /* of blocks: the row of each sampled location */
    struct sprof_trail trail;
    struct sprof_sources sources;
    struct sprof_map strings;
    struct sprof_arena arena;
    bool has_two_kinds;  /* of rank 1 and 0, and a limit must leave room for both */
    bool has_rough_text; /* a share was printed with the mark for too few samples */
    bool failed;
};

struct sprof_table sprof_table_empty(struct sprof_profile *profile);
void sprof_table_clear(struct sprof_table *table);

/* False, with the error, when memory ran out at any point. */
bool sprof_table_check(const struct sprof_table *table, struct sprof_error *error);

/* Finds or adds the subject's row. NULL when memory runs out. */
struct sprof_row *sprof_table_row(struct sprof_table *table, const struct sprof_subject *subject);

/* Adds a row of its own, with a copy of `detail`. NULL once memory has run out. */
struct sprof_row *sprof_table_detailed_row(struct sprof_table *table, struct sprof_subject subject,
                                           const void *detail, size_t size);

/* One address for equal strings. NULL for "". */
const char *sprof_table_intern(struct sprof_table *table, const char *text);

/* A string that lasts as long as the table. NULL when memory runs out. */
const char *sprof_table_printf(struct sprof_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A list of unknown values, which lasts as long as the table. NULL when memory runs out. */
struct sprof_list *sprof_table_list(struct sprof_table *table, const char *const *fields,
                                    size_t field_count, size_t item_count);

static inline struct sprof_value sprof_list_value(const struct sprof_table *table,
                                                  const struct sprof_list *list)
{
    return (struct sprof_value){.kind = table->failed ? SPROF_VALUE_UNKNOWN : SPROF_VALUE_LIST,
                                .list = list};
}

void sprof_table_keep_note(struct sprof_table *table, const char *note);
#define sprof_table_note(table, ...)                                                               \
    sprof_table_keep_note((table), sprof_table_printf((table), __VA_ARGS__))

/* Lists the `limit` costliest rows by the lead event. Equal rows go by their fields. */
void sprof_table_sort(struct sprof_table *table, enum sprof_order order, size_t limit);

/* Cuts sorted rows of two kinds to `limit`, keeping `least` of the second if there are so many. */
void sprof_table_fit_kinds(struct sprof_table *table, size_t limit, size_t least);

/* Those to print, in order. False if a visit was, or memory ran out. */
bool sprof_table_visit_rows(struct sprof_table *table, sprof_row_visitor *visit, void *context);

static inline const struct sprof_subject *sprof_row_subject(const struct sprof_row *row)
{
    return sprof_map_key(row);
}

/* The index in a row's costs. */
static inline size_t sprof_cost_index(const struct sprof_table *table, enum sprof_order order,
                                      size_t event)
{
    return (order == SPROF_ORDER_TOTAL ? table->profile->events.count : 0) + event;
}

static inline struct sprof_cost sprof_row_lead_cost(const struct sprof_table *table,
                                                    const struct sprof_row *row,
                                                    enum sprof_order order)
{
    return row->costs[sprof_cost_index(table, order, table->profile->lead_event)];
}

#endif
