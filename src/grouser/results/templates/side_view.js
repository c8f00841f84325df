function showSideViews(poses) {
  const largest = Math.max(1e-9, ...poses.flatMap(pose => pose.sides.flatMap(side => side.forces.map(force => force[2]))));
  const [unit, newtonsInUnit] = largest < 1000 ? ["N", 1] : ["kN", 1000];

  function add(parent, tag, attributes) {
    const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  }

  function show() {
    const pose = poses[element("frame").value], view = pose.sides[element("side").selectedIndex];
    element("time").textContent = pose.time.toFixed(2) + " s";
    for (const id of ["whole", "close_up"]) {
      element(id).setAttribute("viewBox", view[id]);
      element(id).innerHTML = view.layers;  // plain paths: stored.py refuses anything else
    }
    const [left, top, size] = view.close_up.split(" ").map(Number), [x0, y0] = [left + size / 2, top + size / 2];
    const label = (x, y) => add(element("close_up"), "text", {x, y, "font-size": size / 24, "text-anchor": "middle", "dominant-baseline": "middle"});
    if (view.forces.length) label(x0, y0).textContent = `pin forces [${unit}]`;
    for (const [x, y, force] of view.forces) {
      const radius = size * 0.06 * Math.sqrt(force / largest), outward = 1 + 0.11 * size / Math.hypot(x - x0, y - y0);
      add(element("close_up"), "circle", {cx: x, cy: y, r: radius, fill: "#e4572e", "fill-opacity": 0.6});
      label(x0 + (x - x0) * outward, y0 + (y - y0) * outward).textContent = (force / newtonsInUnit).toFixed(force < 99.95 * newtonsInUnit ? 1 : 0);
    }
  }
  element("frame").oninput = element("side").onchange = show;
  show();
}
