const DIRECTIONS = ["omni", "up", "down", "across"];
const VOID = 255;  // among the reasons
const LEVEL_SHADE = 181;  // of the hillshade
const CHANGE_RAMP = [[0, "#e08214"], [0.5, "#f3f3f3"], [1, "#2b7fb8"]];  // from half the speed to twice
const GAINED = "#1b7837", NEITHER = "#555555";

const rgb = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

// A function from a share to the colour that blends a ramp's stops there.
function blend(ramp) {
  const table = Array.from({length: 256}, (_, step) => {
    const share = step / 255, above = Math.max(1, ramp.findIndex(([at]) => at >= share));
    const [[start, low], [end, high]] = ramp.slice(above - 1), part = Math.max(0, (share - start) / (end - start));
    return rgb(low).map((value, channel) => value + part * (rgb(high)[channel] - value));
  });
  return share => table[Math.round(255 * Math.min(1, Math.max(0, share)))];
}

function added(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
}

// What colours a cell, and the key to that: swatches, and perhaps a ramp with the labels of its ends and middle.
function colouring(atlas, picture, shown, direction) {
  const first = atlas.pictures[0], offset = direction * picture.rows * picture.columns, noGo = rgb(atlas.no_go);
  const speed = (of, cell) => of.arrays.speeds[offset + cell] * atlas.speed_unit;
  if (shown === "reason") {
    const colours = Object.fromEntries(Object.entries(atlas.reasons).map(([code, [, colour]]) => [code, rgb(colour)]));
    const present = new Set(atlas.pictures.flatMap(each => [...new Set(each.arrays.reasons)]));
    const swatches = Object.entries(atlas.reasons).filter(([code]) => present.has(+code)).map(([, swatch]) => swatch);
    return {colour: cell => colours[picture.arrays.reasons[offset + cell]], swatches};
  }
  if (shown === "chance") {
    const ramp = blend(atlas.chance_ramp), {chance} = picture.arrays;
    const colour = cell => ramp(chance ? chance[cell] / 100 : +(picture.arrays.speeds[cell] > 0));
    return {colour, swatches: [], ramp: atlas.chance_ramp, labels: ["0%", "50%", "100%"]};
  }
  if (shown === "change") {
    const ramp = blend(CHANGE_RAMP), gained = rgb(GAINED), neither = rgb(NEITHER);
    const colour = cell => {
      const before = speed(first, cell), after = speed(picture, cell);
      if (first.arrays.reasons[cell] === VOID) return null;
      return before && after ? ramp(0.5 + 0.5 * Math.log2(after / before)) : before ? noGo : after ? gained : neither;
    };
    const swatches = [["becomes no-go", atlas.no_go], ["becomes go", GAINED], ["no-go in both", NEITHER]];
    return {colour, swatches, ramp: CHANGE_RAMP, labels: ["half as fast", "the same", "twice as fast"]};
  }
  const fastest = Math.max(...atlas.pictures.map(each => each.fastest[direction])), ramp = blend(atlas.ramp);
  const labels = ["0", `${+(fastest / 2).toPrecision(3)}`, `${+fastest.toPrecision(3)} m/s`];
  const colour = cell => speed(picture, cell) ? ramp(speed(picture, cell) / fastest) : noGo;
  return {colour, swatches: [["no-go", atlas.no_go]], ramp: fastest ? atlas.ramp : null, labels};
}

function drawKey({swatches, ramp, labels}) {
  const key = element("key");
  key.replaceChildren();
  if (ramp) {
    const bar = Object.assign(added(key, "div"), {className: "ramp"});
    bar.style.backgroundImage = `linear-gradient(to right, ${ramp.map(([at, colour]) => `${colour} ${100 * at}%`)})`;
    for (const label of labels) added(bar, "span", label);
  }
  for (const [text, colour] of swatches) {
    const entry = added(key, "span");
    added(entry, "i").style.background = colour;
    entry.append(text);
  }
}

// The picture's cells, one to a pixel, in their colours times the hillshade.
function painted(picture, colour) {
  const sheet = Object.assign(document.createElement("canvas"), {width: picture.columns, height: picture.rows});
  const image = new ImageData(picture.columns, picture.rows), {reasons, shade} = picture.arrays;
  for (let cell = 0; cell < shade.length; cell++) {
    const own = reasons[cell] === VOID ? null : colour(cell), light = 0.35 + 0.62 * shade[cell] / LEVEL_SHADE;
    if (!own) continue;
    for (let channel = 0; channel < 3; channel++) image.data[4 * cell + channel] = own[channel] * light;
    image.data[4 * cell + 3] = 255;
  }
  sheet.getContext("2d").putImageData(image, 0, 0);
  return sheet;
}

// The metres that a picture spans to the right and downwards, and the matrix from its cells to those.
function extent(picture) {
  const [[a, b], [c, d]] = picture.steps.map(step => step.map(metres => metres * picture.stride));
  const width = Math.abs(a) * picture.columns + Math.abs(c) * picture.rows;
  const height = Math.abs(b) * picture.columns + Math.abs(d) * picture.rows;
  return {width, height, toMetres: new DOMMatrix([a, -b, c, -d, 0, 0]).translate(-picture.columns / 2, -picture.rows / 2)};
}

function drawPanel(panel, view) {
  const {canvas, picture} = panel, {width, height, toMetres} = extent(picture), pen = canvas.getContext("2d");
  const wide = canvas.clientWidth, high = Math.round(Math.max(240, Math.min(wide * height / width, 0.8 * innerHeight)));
  Object.assign(canvas, {width: wide * devicePixelRatio, height: high * devicePixelRatio});
  const scale = view.zoom * Math.min(wide / width, high / height), screen = new DOMMatrix().scale(devicePixelRatio);
  panel.toScreen = new DOMMatrix().translate(wide / 2 + view.x, high / 2 + view.y).scale(scale).multiply(toMetres);
  pen.setTransform(screen.multiply(panel.toScreen));
  pen.imageSmoothingEnabled = false;
  pen.drawImage(panel.sheet, 0, 0);
  pen.setTransform(screen);
  const outlined = (path, thickness) => {
    for (const [colour, extra] of [["#fff", 3], ["#111", 0]]) {
      Object.assign(pen, {strokeStyle: colour, lineWidth: thickness + extra, lineJoin: "round"});
      pen.stroke(path);
    }
  };
  const labelled = (text, x, y) => {
    Object.assign(pen, {font: "600 13px system-ui, sans-serif", strokeStyle: "#fff", fillStyle: "#111", lineWidth: 4});
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  };
  if (picture.route) {
    const placed = ([x, y]) => panel.toScreen.transformPoint({x: x / picture.stride + 0.5, y: y / picture.stride + 0.5});
    const line = new Path2D();
    for (const {x, y} of picture.route.cells.map(placed)) line.lineTo(x, y);
    outlined(line, 2);
    for (const [index, {x, y}] of picture.route.ends.map(placed).entries()) {
      outlined(new Path2D(`M${x - 3} ${y}a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`), 3);
      labelled(index ? "to" : "from", x + 9, y - 6);
    }
  }
  const metres = 10 ** Math.floor(Math.log10(0.3 * wide / scale));
  outlined(new Path2D(`M14 ${high - 14}h${metres * scale}`), 2);
  labelled(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 14, high - 22);
}

function describeCell(atlas, picture, column, row) {
  const cell = row * picture.columns + column, count = picture.rows * picture.columns, {speeds, reasons, slope, chance} = picture.arrays;
  const [x, y] = picture.placement.map(([a, b, c]) => (a * column + b * row) * picture.stride + c);
  const place = picture.is_geographic ? `${y.toFixed(5)}, ${x.toFixed(5)}` : `${+x.toFixed(1)}, ${+y.toFixed(1)}`;
  if (reasons[cell] === VOID) return `${place}\nno data`;
  const lines = DIRECTIONS.map((name, index) => {
    const speed = speeds[index * count + cell] * atlas.speed_unit, [reason] = atlas.reasons[reasons[index * count + cell]];
    return `${name}: ${speed ? `${+speed.toPrecision(3)} m/s, limited by ${reason}` : reason}`;
  });
  const heading = `${place}; slope ${+(100 * slope[cell] * atlas.slope_unit).toFixed(1)}%`;
  return [heading, ...lines, ...chance ? [`chance of go: ${chance[cell]}%`] : []].join("\n");
}

function point(atlas, panel, event) {
  const {x, y} = panel.toScreen.inverse().transformPoint({x: event.offsetX, y: event.offsetY}), box = element("pointed");
  box.hidden = !(x >= 0 && y >= 0 && x < panel.picture.columns && y < panel.picture.rows);
  if (box.hidden) return;
  const several = atlas.pictures.length > 1;
  box.textContent = (atlas.is_one_grid ? atlas.pictures : [panel.picture])
    .map(each => (several ? each.label + ": " : "") + describeCell(atlas, each, Math.floor(x), Math.floor(y))).join("\n\n");
  const beside = (at, size, room) => `${Math.max(0, at + 16 + size < room ? at + 16 : at - 16 - size)}px`;
  box.style.left = beside(event.clientX, box.offsetWidth, innerWidth);
  box.style.top = beside(event.clientY, box.offsetHeight, innerHeight);
}

async function drawAtlas(atlas) {
  for (const {arrays} of atlas.pictures) for (const name in arrays) arrays[name] = await unpack(arrays[name]);
  if (atlas.pictures.some(each => each.arrays.chance)) element("shown").add(new Option("chance of go", "chance"));
  if (atlas.is_one_grid) element("shown").add(new Option(`change from ${atlas.pictures[0].label}`, "change"));
  const view = {zoom: 1, x: 0, y: 0};
  const panels = atlas.pictures.map(picture => {
    const frame = added(element("atlas"), "div");
    if (atlas.pictures.length > 1) added(frame, "h2", picture.label);
    return {picture, canvas: added(frame, "canvas")};
  });
  const draw = () => panels.forEach(panel => drawPanel(panel, view));
  const paint = () => {
    element("direction").disabled = element("shown").value === "chance";
    for (const panel of panels) {
      const chosen = colouring(atlas, panel.picture, element("shown").value, element("direction").selectedIndex);
      panel.sheet = painted(panel.picture, chosen.colour);
      drawKey(chosen);
    }
    draw();
  };
  for (const panel of panels) {
    const {canvas} = panel;
    canvas.onpointerleave = () => { element("pointed").hidden = true; };
    canvas.onpointerdown = event => point(atlas, panel, event);
    canvas.onpointermove = event => {
      if (event.buttons) {
        Object.assign(view, {x: view.x + event.movementX, y: view.y + event.movementY});
        draw();
      }
      point(atlas, panel, event);
    };
    canvas.addEventListener("wheel", event => {
      const zoom = Math.min(200, Math.max(1, view.zoom * Math.exp(-0.002 * event.deltaY))), factor = zoom / view.zoom;
      if (factor === 1) return;  // so that the page scrolls on
      event.preventDefault();
      const x = event.offsetX - canvas.clientWidth / 2, y = event.offsetY - canvas.clientHeight / 2;
      Object.assign(view, zoom === 1 ? {zoom, x: 0, y: 0} : {zoom, x: x + factor * (view.x - x), y: y + factor * (view.y - y)});
      draw();
    }, {passive: false});
  }
  element("shown").onchange = element("direction").onchange = paint;
  element("whole").onclick = () => { Object.assign(view, {zoom: 1, x: 0, y: 0}); draw(); };
  addEventListener("resize", draw);
  paint();
  element("atlas").dataset.ready = true;
}
