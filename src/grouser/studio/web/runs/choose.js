/** @param {string} [_path] */
export async function askForRun(_path) {}
