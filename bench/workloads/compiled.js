// Makes many functions, and runs each until the JIT compiler has compiled it.
let sum = 0;
for (let i = 0; i < 300; i++) {
  const body = `let s = ${i}; for (let k = 0; k < n; k++) s = (s * 31 + k) | 0; return s;`;
  const step = new Function("n", body);
  for (let turn = 0; turn < 200; turn++) sum ^= step(5000);
}
console.log(sum);
