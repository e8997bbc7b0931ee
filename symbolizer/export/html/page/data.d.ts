/**
 * A page's data: a sequence of JSON texts (RFC 7464), a NUL, then bulk numbers in LEB128. The texts
 * are a member's name and then its value; or, if the name ends in "[]", its items, none of them a
 * string. An index of -1 stands for none.
 */

interface FunctionName {
    name: string;
    label: string;
    module: string | null;
    /** Its file and line as shown, which the page adds. */
    where?: string;
}

interface SourceLine {
    fn: number;
    file: number;
    line: number;
}

interface Block {
    /** An index in `lines`. */
    line: number;
    address: string;
    last_line?: number;
    instructions?: number;
    executions?: number;
    cycles_per_execution?: number;
    cycles_span_blocks?: number;
}

/** As in `sprof report --format json`. */
interface Report {
    summary: {
        duration_s: number | null;
        cpu_time_s: number | null;
        cpu_time_covered: number | null;
        lost: number | null;
        stacks_complete: number | null;
        symbols_resolved: number | null;
        ipc: number | null;
        ghz: number | null;
        ending: { description: string } | null;
        sampling: { description: string | null };
        notes: string[];
    };
    events: { name: string; meaning: string | null; samples: number; count: number }[];
}

interface Thread {
    pid: number;
    tid: number;
    /** The newest. */
    name: string;
}

/** A thread while it had one name. */
interface Task {
    thread: number;
    name: string;
    process: string;
}

type Cell = string | number | null | { percent: number; isRough: boolean };

/** Of the whole profile. A printed cell is text with a terminal's codes for colour. */
interface ViewTable {
    title: string;
    notes: string[];
    columns: { title: string; kind: "number" | "text" | "printed" }[];
    /** `line` is an index in `lines`. */
    rows: { line: number; cells: Cell[] }[];
}

/** The bulk numbers come in the order of these members. */
interface ProfileData {
    report: Report;
    leadEvent: number;
    wallEvent: number;
    states: string[];
    /** One for each recording. */
    commands: string[];
    functions: (FunctionName & { file: number; line: number })[];
    /** `source` has line numbers and their texts in turn. */
    files: { path: string; name: string; source: (number | string)[] }[];
    /** In bulk, two numbers each: how far back its caller is (at -2 if lost), and its place. */
    stackCount: number;
    /** The name of the frame that stands for them. */
    lostCallers: string;
    /** Addresses. In bulk: 1 more than the block, how many lines, and those, outermost first. */
    placeCount: number;
    blocks: Block[];
    blockNotes: string[];
    lacksCounters: boolean;
    notes: string[];
    tables: ViewTable[];
    threads: Thread[];
    tasks: Task[];
    /** The Unix time from which buckets count. */
    originMs: number | null;
    firstBucket: number;
    bucketMs: number;
    bucketCount: number;
    /**
     * By event. In bulk: the rise in stack, task, bucket, the wall clock's state, twice the samples,
     * and count. If weights differ, the samples are 1 more, and last comes 65,536 times how many
     * even ones they are worth.
     */
    cellCounts: number[];
    /** By event, the samples in bursts. In bulk: stack, the rise in burst, and weight. */
    bursts: { size: number; largest: number }[];
    burstHalvings: number;
    firmSamples: number;
    /** In bulk: function, 1 more than the file, and line. */
    lineCount: number;
    /** The page reads them into this. */
    lines: SourceLine[];
}

/** The capitalised fields are as `sprof diff` prints them. */
interface DiffRow {
    fn: number;
    before: number;
    after: number;
    Before: string;
    After: string;
    Change: string;
    Interval: string;
    Verdict: string;
}

interface DiffData {
    /** The recordings. */
    before: string[];
    after: string[];
    event: string;
    isTime: number;
    whole: string;
    verdict: string;
    /** Functions, as `sprof diff` lists them. */
    listed: number[];
    listsAll: boolean;
    /** A sentence on each. */
    sides: string[];
    /** A sentence; empty when unknown. */
    sampling: string;
    notes: string[];
    /** From 1. In bulk, four numbers each: caller, function, and self in all runs of each side. */
    frameCount: number;
    self: DiffRow[];
    total: DiffRow[];
    functions: FunctionName[];
}

/** Newer than the compiler's own declarations. */
declare const DecompressionStream: new (format: "gzip") => TransformStream<Uint8Array, Uint8Array>;
