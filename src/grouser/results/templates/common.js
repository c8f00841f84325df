const element = id => document.getElementById(id);

// The inverse of `packed` in page.py.
async function unpack({type, data}) {
  const text = atob(data), deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const changes = new Uint8Array(await new Response(stream).arrayBuffer());
  const Numbers = {float32: Float32Array, float64: Float64Array, int16: Int16Array, uint8: Uint8Array}[type];
  const size = Numbers.BYTES_PER_ELEMENT, count = changes.length / size, bytes = new Uint8Array(changes.length);
  for (let plane = 0; plane < size; plane++)
    for (let i = 0, byte = 0; i < count; i++) bytes[i * size + plane] = byte = (byte + changes[plane * count + i]) & 255;
  return new Numbers(bytes.buffer);
}

const newtons = force => Math.abs(force) >= 999.5 ? `${+(force / 1000).toPrecision(3)} kN` : `${+force.toPrecision(3)} N`;
