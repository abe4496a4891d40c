/** One tooltip for the whole page. Elements ask for it with `data-tip`, and name their shortcut in `data-keys`. */
export function showTooltips(): void {
  const tip = Object.assign(document.createElement("div"), { className: "tooltip", popover: "manual" });
  document.body.append(tip);
  let timer: ReturnType<typeof setTimeout>;
  let current: HTMLElement | null = null;

  const hide = () => {
    clearTimeout(timer);
    tip.hidePopover();
  };
  const show = (owner: HTMLElement) => {
    if (!owner.isConnected) return;
    tip.textContent = owner.dataset.tip ?? "";
    if (owner.dataset.keys)
      tip.append(Object.assign(document.createElement("kbd"), { textContent: owner.dataset.keys }));
    tip.showPopover();
    const [at, { width, height }] = [owner.getBoundingClientRect(), tip.getBoundingClientRect()];
    const beside = owner.closest(".toolbar");
    const left = beside ? at.right + 10 : at.left + (at.width - width) / 2;
    const below = at.bottom + height + 12 < innerHeight ? at.bottom + 6 : at.top - height - 6;
    tip.style.left = `${Math.max(6, Math.min(left, innerWidth - width - 6))}px`;
    tip.style.top = `${beside ? at.top + (at.height - height) / 2 : below}px`;
  };
  const follow = ({ target }: Event) => {
    const owner = target instanceof Element ? target.closest<HTMLElement>("[data-tip]") : null;
    if (owner === current) return;
    const delay = tip.matches(":popover-open") ? 0 : 400;
    hide();
    current = owner;
    if (owner) timer = setTimeout(() => show(owner), delay);
  };
  addEventListener("pointerover", follow);
  addEventListener("keyup", (event) => event.key === "Tab" && follow(event));
  addEventListener("pointerdown", hide);
  addEventListener("keydown", hide);
}
