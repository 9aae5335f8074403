// The pages work without this. It says when a hold has run out.
const held = document.querySelector("[data-seconds-left]");
if (held) {
  setTimeout(() => [held.hidden, held.nextElementSibling.hidden] = [true, false], 1000 * held.dataset.secondsLeft);
}
