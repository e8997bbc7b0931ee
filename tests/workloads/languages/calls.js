// outer > middle > leaf, and a comparison that V8's built-in sort calls back.
function leaf(n) {
    let x = 1;
    for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) | 0;
    return x;
}
function middle(n) { return leaf(n) + 1; }
function compare(a, b) { return a - b + (leaf(200) & 0); }
function sorter() { return Array.from({length: 100}, (_, i) => (i * 7919) % 101).sort(compare); }
function outer() { return middle(100000) + JSON.stringify(sorter()).length; }

console.log(String(process.pid));
const start = process.cpuUsage();
while (process.cpuUsage(start).user < Number(process.argv[2]) * 1000) outer();
