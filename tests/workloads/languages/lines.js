// Nearly all the time goes to line 6.
function divide(n) {
    let x = 1;
    for (let i = 0; i < n; i++) {
        x = (x + i) | 0;
        x = ((((x + 7) % n) * 31 % n) * 17 % n) | 0;
    }
    return x;
}

console.log(String(process.pid));
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 400000) divide(100003);
