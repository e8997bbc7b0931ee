// `ping` and `pong` call only each other, and `join` spends its time in V8's builtins.
function ping(n) { return n === 0 ? 0 : pong(n - 1) + 1; }
function pong(n) { return n === 0 ? 0 : ping(n - 1) + 2; }
function join(a, b) { return a + b; }

const words = ["a", "bc", "def"];
let sum = 0;
for (let i = 0; i < 2000000; i++) sum += ping(20) + join(words[i % 3], words[i % 2]).length;
console.log(`${sum}\n${process.pid}`);
