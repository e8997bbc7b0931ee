// A comparison so short that the time goes to the builtins on the way to it, which have no frame.
const numbers = Array.from({length: 5000}, (_, i) => (i * 7919) % 1013);

console.log(String(process.pid));
const start = process.cpuUsage();
while (process.cpuUsage(start).user < Number(process.argv[2]) * 1000) numbers.slice().sort((a, b) => a - b);
