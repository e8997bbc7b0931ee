/* The constants of the recording format, which docs/maintainers/recording-format.md describes. */
#ifndef SPROF_STORE_FORMAT_H
#define SPROF_STORE_FORMAT_H

#define SPROF_FILE_MAGIC "SPROFREC"
#define SPROF_CHUNK_SYNC "\xf3SPROF\r\n"

enum {
    SPROF_FORMAT_VERSION = 1,
    SPROF_MAGIC_SIZE = 8,
    SPROF_CHUNK_HEADER_SIZE = 28,
    SPROF_MAX_CHUNK_SIZE = 16 << 20,
    SPROF_MAX_CHUNK_EXPANSION = 64,
    SPROF_MAX_STORED_NAME = 64 << 10, /* no kernel record can hold a longer one */
};

/* A tag is a type shifted left by one. A reader that does not know the type may skip it unless
 * this bit is set. */
enum {
    SPROF_MUST_UNDERSTAND = 1
};

enum sprof_item_type {
    SPROF_ITEM_POSITION = 1,
    SPROF_ITEM_TALLIES,
    SPROF_ITEM_EVENT,
    SPROF_ITEM_PROPERTY,
    SPROF_ITEM_NOTE,
    SPROF_ITEM_MODULE,
    SPROF_ITEM_LOCATIONS,
    SPROF_ITEM_STACKS,
    SPROF_ITEM_THREAD,
    SPROF_ITEM_EDGES,
    SPROF_ITEM_ATTACHMENT,
    SPROF_ITEM_SAMPLES,
    SPROF_ITEM_END,
    SPROF_ITEM_ATTRIBUTES,
};

enum sprof_extension_type {
    SPROF_EXTENSION_BRANCHES = 1,
    SPROF_EXTENSION_ATTRIBUTES,
    SPROF_EXTENSION_DATA,
};

#endif
