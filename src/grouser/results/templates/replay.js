// The player of a recorded run. It draws with the modules of results/renderer, which come before it in the page.
const LEAST_COSINE = Math.cos(0.75);  // of half of a body's turn between two frames, for blending them

async function unpackedAll(value) {
  if (value?.type && value.data) return unpack(value);
  if (typeof value === "object" && typeof value[0] !== "number")
    for (const key of Object.keys(value)) value[key] = await unpackedAll(value[key]);
  return value;
}

function painterOf(gl, scene) {
  const painter = new Painter(gl);
  painter.setScene(scene);
  painter.setMesh("obstacles", scene.obstacles);
  painter.setMesh("ribbons", scene.ribbons);
  scene.tiles.reduce((first, square, index) => {
    const [heights, depths, times] = [scene.heights, scene.depths, scene.pressed_at].map(all => all.subarray(first, first + square[3] ** 2));
    painter.setTile(`${index}`, {square, heights, depths, times});
    return first + heights.length;
  }, 0);
  return painter;
}

async function startReplay(data) {
  const canvas = element("view"), gl = canvas.getContext("webgl2");
  if (!gl) return element("trouble").hidden = false;
  const scene = await unpackedAll(data), painter = painterOf(gl, scene), count = scene.follow.length / 9;
  const times = scene.follow.subarray(0, count), end = times[count - 1], poses = new Float32Array(12 * (scene.bodies + 1));
  const orbit = new Orbit(canvas, redraw);
  let scaleName, sideName, cameraName;  // of the colour scale, the sprocket and the camera that are drawn
  let time = 0, frame = 0, lastTick = null, isPlaying = false, isQueued = false;

  // Fills `poses` for the present time, from the point that is looked at, and returns the view.
  function pose(blend) {
    const next = Math.min(frame + 1, count - 1), between = (values, row, share) => values[row * count + frame] * (1 - share) + values[row * count + next] * share;
    const follow = row => between(scene.follow, row, blend), hull = [1, 2, 3].map(follow);
    let share = blend;
    for (let body = 0; body < scene.bodies; body++) {
      const [a, b] = [frame, next].map(at => [0, 1, 2, 3].map(k => scene.turns[(4 * body + k) * count + at]));
      if (dot(a, b) + a[3] * b[3] < LEAST_COSINE * Math.hypot(...a) * Math.hypot(...b)) share = Math.round(blend);
    }
    const placeOf = body => hull.map((value, k) => value + scene.unit * between(scene.offsets, 3 * body + k, share));
    const closeUp = scene.close_ups[element("side").selectedIndex], isClose = element("camera").value === "sprocket";
    const view = orbit.view(scene, isClose ? placeOf(closeUp.sprocket) : [4, 5, 6].map(follow), follow(7)), focus = view.focus;
    poses.fill(0);
    for (let body = 0; body < scene.bodies; body++) {
      poses.set(placeOf(body).map((value, k) => value - focus[k]), 12 * body);
      poses.set(unit([0, 1, 2, 3].map(k => between(scene.turns, 4 * body + k, share))), 12 * body + 4);
    }
    const colouring = scene.colourings[element("colouring").selectedIndex];
    colouring?.bodies.forEach((body, row) => colourByLoad(poses, body, scene.load_colours, between(colouring.shares, row, share) / 63));
    if (closeUp) {
      sideName = closeUp.title;
      const colourOf = body => poses[12 * body + 11] ? `rgb(${poses.subarray(12 * body + 8, 12 * body + 11).join(" ")} / 60%)` : "#56626e88";
      drawSprocket(element("sprocket"), closeUp, poses, pin => closeUp.unit * between(closeUp.forces, pin, share), colourOf);
    }
    element("speed").textContent = (Math.round(36 * follow(8)) / 10 + 0).toFixed(1) + " km/h";
    return view;
  }

  function draw(now) {
    isQueued = false;
    if (isPlaying) {
      time += (now - (lastTick ?? now)) / 1000 * element("rate").value;
      if (time > end) time = 0;
      lastTick = now;
      frame = times.findLastIndex(moment => moment <= time);
      redraw();
    }
    const pixels = Math.min(devicePixelRatio, 2), size = [canvas.clientWidth, canvas.clientHeight].map(length => Math.round(length * pixels));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const view = pose(frame + 1 < count ? (time - times[frame]) / (times[frame + 1] - times[frame]) : 0);
    painter.paint(poses, time, view);
    element("scrub").value = frame;
    element("time").textContent = time.toFixed(2) + " s";
    canvas.dataset.shown = [scaleName, sideName, cameraName].join(", ");
    document.body.dataset.drawn = frame;
  }

  function redraw() {
    if (!isQueued) requestAnimationFrame(draw);
    isQueued = true;
  }

  // A paused picture is always a frame as it was recorded, never a blend of two.
  function goTo(chosen, shouldPlay = false) {
    frame = Math.min(Math.max(chosen, 0), count - 1);
    [time, isPlaying, lastTick] = [times[frame], shouldPlay, null];
    element("play").textContent = isPlaying ? "Pause" : "Play";
    redraw();
  }

  function aim() {
    cameraName = element("camera").value;
    const [bearing, ...rest] = CAMERAS[cameraName];
    orbit.aim([cameraName === "sprocket" && scene.close_ups[element("side").selectedIndex].is_right ? -bearing : bearing, ...rest]);
    redraw();
  }

  function showScale() {
    const {name, highest = 0} = scene.colourings[element("colouring").selectedIndex] ?? {};
    scaleName = name;
    const ticks = ["0", newtons(highest / 2), "≥ " + newtons(highest)];
    element("ticks").replaceChildren(...ticks.map(textContent => Object.assign(document.createElement("span"), {textContent})));
    redraw();
  }

  for (const closeUp of scene.close_ups) {
    const loaded = closeUp.forces.filter(force => force > 0).sort();
    closeUp.usual = closeUp.unit * (loaded[Math.floor(0.995 * loaded.length)] ?? 1);
  }
  element("scale").style.background = `linear-gradient(to right, ${scene.load_colours.map(colour => `rgb(${colour})`)})`;
  element("side").selectedIndex = Math.max(0, scene.close_ups.findIndex(closeUp => closeUp.is_right));  // the side that the camera first shows
  element("scrub").max = count - 1;
  element("scrub").oninput = () => goTo(+element("scrub").value);
  element("play").onclick = () => goTo(frame, !isPlaying);
  element("camera").onchange = element("side").onchange = aim;
  element("colouring").onchange = showScale;
  window.onresize = redraw;
  window.onkeydown = event => {
    const step = {ArrowLeft: -1, ArrowRight: 1, " ": 0}[event.key];
    if (step === undefined || event.target.matches("select") || (!step && event.target.matches("button"))) return;
    event.preventDefault();
    goTo(frame + step, !step && !isPlaying);
  };
  aim();
  showScale();
  goTo(0, !matchMedia("(prefers-reduced-motion: reduce)").matches);
}
