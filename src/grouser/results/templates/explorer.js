// Each run has a `label` and its `channels`, as explorer.py packs them.
function explore(runs) {
  const ALL = "all", MOST_LINES = 32, known = new Map(runs.flatMap(run => Object.entries(run.channels)));
  const names = ["time", ...[...known.keys()].filter(name => name !== "time").sort()];
  const titled = name => known.get(name).unit ? `${name} [${known.get(name).unit}]` : name;
  let latest = 0;

  function offerParts(axis) {
    const name = element(axis).value, parts = element(axis + "-part");
    const labels = [...new Set(runs.flatMap(run => run.channels[name]?.labels ?? []))];
    const all = axis === "y" && labels.length > 1 && labels.length <= MOST_LINES ? [new Option(ALL, "")] : [];
    parts.replaceChildren(...all, ...labels.map(label => new Option(label, label)));
    parts.hidden = !labels.length;
  }

  async function column(channel, part, stride) {
    const values = await (channel.unpacked ??= unpack(channel.values));
    const count = values.length / (channel.labels?.length ?? 1), index = channel.labels?.indexOf(part) ?? 0;
    const own = index < 0 ? [] : values.subarray(index * count, (index + 1) * count);
    return Array.from(own.filter((_, sample) => sample % (stride / channel.stride) === 0));
  }

  async function draw() {
    const ticket = ++latest, [x, y] = ["x", "y"].map(axis => element(axis).value), data = [], notes = new Set();
    const divisor = (a, b) => b ? divisor(b, a % b) : a;
    for (const [index, {label, channels}] of runs.entries()) {
      const across = channels[x], up = channels[y];
      if (!across || !up) { notes.add(`${label} has no ${across ? y : x}.`); continue; }
      const stride = across.stride * up.stride / divisor(across.stride, up.stride);
      if (stride > 1) notes.add(`One sample in ${stride} is shown; series.nc has all.`);
      for (const part of up.labels && !element("y-part").value ? up.labels : [element("y-part").value])
        data.push({
          x: await column(across, element("x-part").value, stride), y: await column(up, part, stride),
          name: [label, part].filter(Boolean).join(": ") || y, mode: element("dots").checked ? "markers" : "lines",
          line: {width: 1.3, color: runs.length > 1 ? PALETTE[index] : undefined}, marker: {size: 3},
        });
    }
    if (ticket !== latest) return;
    const meanings = [...new Set([y, x])].filter(name => known.get(name).meaning).map(name => `${name}: ${known.get(name).meaning}.`);
    element("meaning").textContent = [...meanings, ...notes].join(" ");
    await drawPlot("explored", {data, layout: {
      xaxis: {title: {text: titled(x)}}, yaxis: {title: {text: titled(y)}}, margin: {l: 60, r: 15, t: 10, b: 45}, height: 380,
    }});
    element("explored").dataset.shown = `${y} against ${x}`;
  }

  for (const axis of ["x", "y"]) {
    element(axis).replaceChildren(...names.map(name => new Option(titled(name), name)));
    element(axis).value = axis === "x" ? "time" : known.has("ground_force") ? "ground_force" : Object.keys(runs[0].channels)[1];
    offerParts(axis);
    element(axis).onchange = () => { offerParts(axis); draw(); };
    element(axis + "-part").onchange = draw;
  }
  element("dots").onchange = draw;
  draw();
}
