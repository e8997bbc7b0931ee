#include "pages.h"

struct entry {
    int day;
    long amount;
};

struct account {
    _Alignas(PAGE) long id;
    long balance;
    struct account *next;
    unsigned is_open : 1, is_frozen : 1;
    unsigned long : 0;
    char gap[5];
    union {
        long whole;
        double real;
    } rate;
    union {
        int code;
        float weight;
    };
    struct entry history[6];
    struct point {
        long x, y;
    } place;
    long low, high;
};

struct bank {
    struct account *accounts;
    long count;
};

typedef struct {
    long references;
    long kind;
} header;

struct list {
    header head;
    long length;
    long items[];
};

struct twin {
    long id;
};

struct row {
    _Alignas(PAGE) long key;
    long total;
};

extern struct row far_rows[19];
static struct row rows[31];
_Alignas(PAGE) long counters[17 * PAGE / sizeof(long)];

/* In either order, the constant of an index into `letters` leads into a neighbour. */
struct neighbour {
    _Alignas(PAGE) long untouched;
};
__attribute__((used)) struct neighbour one_neighbour[8];
__attribute__((used)) struct letter {
    _Alignas(PAGE) long count;
} letters[8];
__attribute__((used)) struct neighbour other_neighbour[8];

APART static long sum_balances(const struct account *account, const struct account *end)
{
    long sum = 0;
    for (; account < end; account++)
        sum += account->balance;
    return sum;
}

APART static void number_accounts(struct bank *bank)
{
    for (long i = 0; i < bank->count; i++)
        bank->accounts[i].id = i;
}

APART static void pay(struct account *account, long when)
{
    account->next->history[when].amount = when;
}

__attribute__((always_inline)) static inline void set_number(long *number)
{
    *number = 1;
}

APART static void move(struct account *account)
{
    set_number(&account->place.y);
}

APART static long is_frozen(const struct account *account)
{
    return account->is_frozen;
}

APART static void set_rate(struct account *account, long which)
{
    if (which % 2)
        account->rate.real = 0.5;
    else
        account->rate.whole = which;
}

APART static void set_code(struct account *account)
{
    account->code = 7;
}

APART static void clear_range(struct account *account)
{
    typedef long pair __attribute__((vector_size(16), aligned(8), may_alias));
    *(pair *)&account->low = (pair){0, 0};
}

APART static void set_item(struct list *list, long index)
{
    list->items[index] = index;
}

APART static void set_length(header *object)
{
    struct list *list = (struct list *)object;
    list->length = 3;
}

/* The object is no list, though the program casts it before it can know. */
APART static void set_kind(header *object, long is_list)
{
    struct list *list = (struct list *)object;
    list->head.kind = 2;
    if (is_list)
        list->length = 1;
}

/* Nothing in the debug information says what these two touch. */
APART static void set_unseen_length(header *object)
{
    ((struct list *)object)->length = 4;
}

APART static void set_untyped(void *memory)
{
    ((struct entry *)memory)->amount = 5;
}

/* The pointer is kept across a call, and reaches the cases through a jump table. */
APART static void choose(const struct bank *bank, long which)
{
    switch (opaque(which)) {
    case 0:
        bank->accounts->place.x = 1;
        break;
    case 1:
        bank->accounts->high = opaque(2);
        break;
    case 2:
        opaque(12);
        break;
    case 3:
        opaque(opaque(13));
        break;
    case 4:
        fresh_pages(1);
        break;
    case 5:
        bank->accounts->low = 9;
        break;
    default:
        break;
    }
    opaque(0);
}

APART static void set_globals(void)
{
    for (long i = 0; i < opaque(31); i++)
        rows[i].total = i;
    for (long i = 0; i < opaque(19); i++)
        far_rows[i].key = i;
    for (long i = 0; i < opaque(17); i++)
        counters[opaque(i * (long)(PAGE / sizeof(long)))] = i;
}

APART static void count_letters(long wide, int narrow)
{
    letters[wide - 5].count = 1;
    letters[narrow - 5].count = 1;
}

#define TIMES(count) for (long i = opaque(count); i > 0; i--)

int main(void)
{
    struct account *accounts = fresh_pages(101);
    long sum = sum_balances(accounts, accounts + opaque(101));
    accounts = fresh_pages(53);
    number_accounts(&(struct bank){accounts, opaque(53)});
    TIMES(47)
    {
        accounts->next = fresh_pages(1);
        pay(accounts, i % 6);
    }
    TIMES(43) move(fresh_pages(1));
    TIMES(41) sum += is_frozen(fresh_pages(1));
    TIMES(37) set_rate(fresh_pages(1), i);
    TIMES(29) set_code(fresh_pages(1));
    TIMES(28) clear_range(fresh_pages(1));
    TIMES(27) set_item(fresh_pages(1), i);
    TIMES(26) set_length(fresh_pages(1));
    TIMES(250) set_unseen_length(fresh_pages(1));
    TIMES(240) set_untyped(fresh_pages(1));
    TIMES(6 * 7) choose(&(struct bank){fresh_pages(1), 1}, i % 6);
    TIMES(13)
    {
        struct twin *twin = fresh_pages(1);
        twin->id = i;
    }
    TIMES(11) set_kind(fresh_pages(1), opaque(0));
    set_globals();
    count_letters(opaque(7), (int)opaque(9));
    touch_elsewhere();
    return (int)(sum + rows[opaque(0)].total + far_rows[opaque(0)].key + counters[opaque(0)]);
}
