// Computes for argv[2] ms, sleeps for argv[3] ms, and prints its pid.
function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function crunch(ms) {
  const end = cpuMs() + ms;
  let total = 0;
  while (cpuMs() < end) for (let i = 0; i < 50000; i++) total += Math.sqrt(i);
  return total;
}

function doze(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

crunch(Number(process.argv[2]));
doze(Number(process.argv[3]));
console.log(String(process.pid));
