/** A page's data: JSON, a NUL, then bulk numbers in LEB128. An index of -1 stands for none. */

interface FunctionName {
    name: string;
    label: string;
    module: string | null;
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

interface ProfileData {
    report: Report;
    leadEvent: number;
    /** One for each recording. */
    commands: string[];
    functions: (FunctionName & { file: number; line: number })[];
    lines: SourceLine[];
    files: { path: string; name: string; source: [number, string][] }[];
    /** An address: its block, then its lines, with the outermost first. */
    places: number[][];
    /** In bulk, two numbers each: how far back its caller is (at -2 if lost), and its place. */
    stackCount: number;
    blocks: Block[];
    blockNotes: string[];
    threads: { pid: number; tid: number; name: string }[];
    firstBucket: number;
    bucketMs: number;
    bucketCount: number;
    /** By event. In bulk, five numbers each: the rise in stack, thread, bucket, samples, count. */
    cellCounts: number[];
}

/** The capitalised fields are as `sprof diff` prints them. */
interface DiffRow {
    fn: number;
    before: number;
    after: number;
    change_percent?: number;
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
    total: string;
    verdict: string;
    /** Of all functions, whether or not they are among the rows. */
    changed: number;
    compared: number;
    /** A sentence on each. */
    sides: string[];
    /** A sentence; empty when unknown. */
    sampling: string;
    notes: string[];
    /** From 1. In bulk, four numbers each: caller, function, and self in all runs of each side. */
    frameCount: number;
    rows: DiffRow[];
    functions: FunctionName[];
}

/** Newer than the compiler's own declarations. */
declare const DecompressionStream: new (format: "gzip") => TransformStream<Uint8Array, Uint8Array>;
