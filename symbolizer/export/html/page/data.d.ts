/** What the C files in the folder above put in a page. An index of -1 stands for none. */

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
    /** Two numbers each: an earlier stack that calls it (-2 if that was lost), and its place. */
    stacks: number[];
    blocks: Block[];
    blockNotes: string[];
    threads: { pid: number; tid: number; name: string }[];
    firstBucket: number;
    bucketMs: number;
    bucketCount: number;
    /** For each event, five numbers a cell: stack, thread, bucket, samples and count. */
    cells: number[][];
}

/** Newer than the compiler's own declarations. */
declare const DecompressionStream: new (format: "gzip") => TransformStream<Uint8Array, Uint8Array>;
