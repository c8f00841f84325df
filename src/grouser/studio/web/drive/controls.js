/** The keyboard and any gamepad, as one stick. */

/** @typedef {{ahead: number, left: number, is_braking: boolean}} Stick */

// Keys go by their place, so that they lie the same on any layout.
const KEYS = {
  ahead: ["KeyW", "ArrowUp"],
  back: ["KeyS", "ArrowDown"],
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  brake: ["Space"],
};
const DRIVING = Object.values(KEYS).flat();
const PAD = { brake: 0, camera: 3, back: 6, ahead: 7 }; // the buttons of a standard gamepad
const DEAD_ZONE = 0.12;
const POLLING = 30; // ms

/** @param {number} [axis] */
const live = (axis = 0) => (Math.sign(axis) * Math.max(0, Math.abs(axis) - DEAD_ZONE)) / (1 - DEAD_ZONE);

/** @param {number} share */
const coarse = (share) => Math.round(50 * Math.min(Math.max(share, -1), 1)) / 50 + 0;

/**
 * Whether a key belongs to a field or a dialog. A focused button or menu does not stop the driving.
 * @param {KeyboardEvent} event
 */
const isTyped = ({ target, ctrlKey, metaKey, altKey }) =>
  ctrlKey || metaKey || altKey || (target instanceof Element && target.closest("input, textarea, dialog"));

/**
 * Calls `onStick` at each change. Everything is let go when the window loses the focus.
 * @param {(stick: Stick) => void} onStick
 * @param {Record<string, () => void>} actions by the key's code
 * @param {AbortSignal} signal
 */
export function listenToControls(onStick, actions, signal) {
  /** @type {Set<string>} */
  const down = new Set();
  let sent = JSON.stringify({ ahead: 0, left: 0, is_braking: false });
  let [polling, isFocused, wasCameraPressed] = [0, true, false];

  function update() {
    /** @param {keyof typeof KEYS} name */
    const key = (name) => Number(KEYS[name].some((code) => down.has(code)));
    const pad = isFocused && !document.querySelector("dialog[open]") ? pads()[0] : undefined;
    /** @param {keyof typeof PAD} name */
    const pressed = (name) => pad?.buttons[PAD[name]]?.value ?? 0;
    const triggers = live(pressed("ahead")) - live(pressed("back"));
    const stick = {
      ahead: coarse(key("ahead") - key("back") + (triggers || -live(pad?.axes[1]))),
      left: coarse(key("left") - key("right") - live(pad?.axes[0])),
      is_braking: key("brake") + pressed("brake") > 0.5,
    };
    if (pressed("camera") && !wasCameraPressed) actions.KeyC();
    wasCameraPressed = pressed("camera") > 0;
    if (JSON.stringify(stick) === sent) return;
    sent = JSON.stringify(stick);
    onStick(stick);
  }

  const pads = () => [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad !== null);

  /** A gamepad sends no events, so it is read for as long as there is one. */
  function watchPads() {
    clearInterval(polling);
    if (pads().length) polling = setInterval(update, POLLING);
    update();
  }

  /** @param {boolean} hasFocus */
  function release(hasFocus) {
    isFocused = hasFocus;
    down.clear();
    update();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { code, type, repeat } = event;
    if (type === "keyup") down.delete(code);
    if (event.metaKey) down.clear(); // macOS reports no release of a key while that one is held.
    if (!isTyped(event) && (DRIVING.includes(code) || code in actions)) {
      event.preventDefault();
      if (type === "keydown" && DRIVING.includes(code)) down.add(code);
      else if (type === "keydown" && !repeat) actions[code]();
    }
    update();
  }

  addEventListener("keydown", onKey, { signal });
  addEventListener("keyup", onKey, { signal });
  addEventListener("blur", () => release(false), { signal });
  addEventListener("focus", () => release(true), { signal });
  document.addEventListener("visibilitychange", () => release(!document.hidden), { signal });
  addEventListener("gamepadconnected", watchPads, { signal });
  addEventListener("gamepaddisconnected", watchPads, { signal });
  signal.addEventListener("abort", () => clearInterval(polling));
  watchPads();
}
