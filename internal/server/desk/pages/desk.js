// A form that only chooses what to show is sent as soon as it changes.
document.querySelectorAll("form[data-auto]").forEach(form => {
  // A date changes at each key, so what is typed waits for Enter.
  let typing = false;
  form.addEventListener("keydown", () => typing = true);
  form.addEventListener("pointerdown", () => typing = false);
  form.addEventListener("change", () => typing || form.requestSubmit());
});

// On a phone, the settings' tabs scroll sideways.
const tab = document.querySelector(".settings > .tabs [aria-current]");
if (tab) new ResizeObserver(() => tab.parentElement.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2).observe(tab.parentElement);

// A file that is too large is refused before it is sent.
document.querySelectorAll("[type=file][data-most]").forEach(field => field.addEventListener("change", () => {
  field.setCustomValidity(field.files[0]?.size > field.dataset.most ? field.dataset.tooLarge : "");
  field.reportValidity();
}));
