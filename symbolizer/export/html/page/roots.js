// Splits the selected samples by command, process or thread, for the roots of a flame graph.

/** @type {Record<string, (task: Task, thread: Thread) => string>} */
const ROOT_NAMES = {
    command: ({ process }) => process || '[unknown]',
    process: ({ process }, { pid }) => `${process} ${pid}`,
    thread: ({ name }, { tid }) => `${name} ${tid}`,
};

/**
 * The part of the profile's tree that some cells reach, with their costs.
 * @param {Profile} profile
 * @param {number[]} members Cells of the present event.
 * @returns {FlameSource}
 */
function subtreeOf({ tree, cells, filter, stackFrames }, members) {
    const { stacks, counts, samples, variances } = cells[filter.event];
    const nodes = new Map([[0, 0]]);
    const [parents, functions] = [[0], [-1]];
    const leaves = members.map((cell) => {
        const leaf = stackFrames[stacks[cell]];
        const added = [];
        for (let frame = leaf; !nodes.has(frame); frame = tree.parents[frame]) added.push(frame);
        for (const frame of added.reverse()) {
            nodes.set(frame, parents.length);
            parents.push(nodes.get(tree.parents[frame]) ?? 0);
            functions.push(tree.functions[frame]);
        }
        return nodes.get(leaf) ?? 0;
    });
    const subtree = new FrameTree(Int32Array.from(parents), Int32Array.from(functions));
    const measures = [counts, samples, variances].map((costs) => {
        const self = new Float64Array(subtree.size);
        members.forEach((cell, at) => (self[subtree.frameOfNode[leaves[at]]] += costs[cell]));
        return subtree.addUp(self);
    });
    return { tree: subtree, measures };
}

/**
 * @param {Profile} profile
 * @param {string} kind A key of ROOT_NAMES.
 * @returns {FlameRoot[]}
 */
function splitByRoot(profile, kind) {
    const { data, cells, filter } = profile;
    const { tasks, counts, samples, variances } = cells[filter.event];
    const labels = data.tasks.map((task) => ROOT_NAMES[kind](task, data.threads[task.thread]));
    /** @type {Map<string, number[]>} */
    const groups = new Map(labels.map((label) => [label, []]));
    profile.visitSelected((cell) => groups.get(labels[tasks[cell]])?.push(cell));
    return [...groups].map(([label, members]) => ({
        name: { name: label, label, module: null },
        sums: [counts, samples, variances].map((costs) => members.reduce((sum, cell) => sum + costs[cell], 0)),
        source: once(() => subtreeOf(profile, members)),
    }));
}
