// Events, the seat map and holds, in the widget.
const { defineCard, Fragment, h, money, number, t, useEffect, useHost, useState } = shophand;

const RULE = "1px solid var(--color-base-300)";
const STACK = { display: "grid", gridTemplateColumns: "minmax(0, 1fr)", gap: "10px" };
const PANEL = { fontSize: "14px", overflowWrap: "anywhere" };
const SPREAD = { display: "flex", alignItems: "center", justifyContent: "space-between", gap: "10px" };
const SEAT = { flex: "1 0 14px", maxWidth: "26px", height: "24px", borderRadius: "6px 6px 2px 2px" };

const small = (...children) => h("p", { class: "text-muted", style: { fontSize: "12px" } }, ...children);
const strong = (text, style) => h("p", { style: { fontWeight: 600, ...style } }, text);
const heading = (event) => h("div", null, strong(event.title), small(`${event.when} · ${event.venue}`));
const item = (style, at, ...children) =>
  h("li", { style: { padding: "12px", borderTop: at ? RULE : "", ...style } }, ...children);

function breakdown({ all_in, face, fees }) {
  const parts = [money(face), ...fees.map((fee) => `${money(fee.amount)} ${fee.name}`)];
  return small(`${money(all_in)} ${t("each", "за место")}`, fees.length ? `: ${parts.join(" + ")}` : "");
}

defineCard("ticketing_events", {
  spoken: ({ events }) => events.map(({ title }) => title).join(", "),
  View({ card }) {
    const { press } = useHost();
    const offer = ({ ref, title, lowest }) => {
      if (!lowest) return strong(t("Sold out", "Мест нет"), { flex: "none" });
      const words = `${t("From", "От")} ${money(lowest)}`;
      const onClick = () => press("present_seat_map", { event: ref });
      return h("button", { class: "btn btn-sm", "aria-label": `${title}: ${words}`, onClick }, words);
    };
    const rows = card.events.map((event, at) => item(SPREAD, at, heading(event), offer(event)));
    return h("ol", { class: "panel", style: PANEL }, rows);
  },
});

function Row({ row: { label, plan }, picked, toggle }) {
  let place = 0;
  const places = [...plan].map((mark) => {
    if (mark === " ") return h("span", { style: { flex: "0 0 8px" } });
    const seat = `${label}${++place}`;
    if (mark !== "o") {
      const background = `var(--color-${mark === "y" ? "success" : "base-300"})`;
      return h("span", { title: seat, style: { ...SEAT, background } });
    }
    const chosen = picked.includes(seat);
    const background = chosen ? "var(--color-primary)" : "none";
    return h("button", {
      title: seat,
      "aria-label": seat,
      "aria-pressed": chosen,
      style: { ...SEAT, background, border: "1px solid var(--color-primary)", cursor: "pointer" },
      onClick: () => toggle(seat),
    });
  });
  const name = h("span", { class: "text-muted", style: { flex: "0 0 2ch", fontSize: "12px" } }, label);
  const style = { display: "flex", alignItems: "center", justifyContent: "safe center", gap: "2px" };
  return h("div", { style }, name, places);
}

function Seats({ section, allowance }) {
  const { press } = useHost();
  const [picked, setPicked] = useState(section.best.length <= allowance ? section.best : []);
  const toggle = (seat) =>
    setPicked(picked.includes(seat) ? picked.filter((it) => it !== seat) : [...picked, seat]);
  const hold = () => {
    press("hold_seats", { section: section.ref, seats: picked });
    setPicked([]);
  };
  const stage = { background: "var(--color-base-200)", borderRadius: "0 0 12px 12px", textAlign: "center" };
  return h(
    Fragment,
    null,
    h("div", { style: stage }, small(t("Stage", "Сцена"))),
    h(
      "div",
      {
        role: "group",
        "aria-label": section.name,
        tabIndex: 0,
        style: { ...STACK, gap: "4px", overflowX: "auto" },
      },
      section.rows.map((row) => h(Row, { row, picked, toggle })),
    ),
    breakdown(section.price),
    h(
      "button",
      {
        class: "btn btn-primary btn-sm",
        disabled: !picked.length || picked.length > allowance,
        onClick: hold,
      },
      picked.length
        ? `${t("Hold", "Забронировать")} ${picked.join(", ")}`
        : t("Pick seats", "Выберите места"),
    ),
  );
}

defineCard("ticketing_seat_map", {
  identity: ({ event }) => event.ref,
  spoken: ({ event }) => `${t("Seats", "Места")}: ${event.title}`,
  View({ card: { event, sections, cap, allowance } }) {
    const [open, setOpen] = useState(sections.find(({ best }) => best.length) ?? sections[0]);
    const tab = (section) => {
      const chosen = section.ref === open.ref;
      const border = chosen ? "1px solid var(--color-primary)" : RULE;
      const style = { flex: "1 0 40%", padding: "6px 10px", borderRadius: "8px", textAlign: "start", border };
      return h(
        "button",
        { style: { ...style, cursor: "pointer" }, "aria-pressed": chosen, onClick: () => setOpen(section) },
        strong(section.name),
        small(`${money(section.price.all_in)} · ${number(section.free)} ${t("free", "своб.")}`),
      );
    };
    return h(
      "div",
      { class: "panel", style: { ...PANEL, ...STACK, padding: "12px" } },
      heading(event),
      h("div", { style: { display: "flex", flexWrap: "wrap", gap: "8px" } }, sections.map(tab)),
      h(Seats, { key: open.ref, section: open, allowance }),
      small(
        t(`At most ${cap} seats a person.`, `Не больше ${cap} мест на человека.`),
        allowance < cap &&
          t(
            ` Yours are green, and you may hold ${allowance} more.`,
            ` Ваши зелёные; можно ещё ${allowance}.`,
          ),
      ),
    );
  },
});

/** By this device's clock, so it only informs: the server says whether a hold has run out. */
function Countdown({ until }) {
  const [now, setNow] = useState(Date.now());
  const seconds = Math.max(Math.floor((Date.parse(until) - now) / 1000), 0);
  useEffect(() => {
    const tick = seconds ? setTimeout(() => setNow(Date.now()), 1000) : undefined;
    return () => clearTimeout(tick);
  }, [now]);
  const left = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  const words = seconds ? t(`Held for ${left}`, `Бронь: ${left}`) : t("Time is up", "Время вышло");
  return h("span", { role: "timer", style: { fontVariantNumeric: "tabular-nums" } }, words);
}

defineCard("ticketing_holds", {
  // Left on the screen, it would go on counting down for seats that have been bought or released.
  passing: true,
  spoken: ({ holds }) => holds.map((it) => `${it.event.title}: ${it.seats.join(", ")}`).join(". "),
  View({ card }) {
    const { press } = useHost();
    const states = {
      bought: t("Bought", "Куплено"),
      released: t("Released", "Бронь снята"),
      expired: t("Ran out", "Бронь истекла"),
    };
    const rows = card.holds.map((hold, at) => {
      const button = (look, tool, words) =>
        h(
          "button",
          { class: look, style: { flex: 1 }, onClick: () => press(tool, { hold: hold.ref }) },
          words,
        );
      const state = states[hold.state] ?? h(Countdown, { until: hold.until });
      const seats = strong(`${hold.section}: ${hold.seats.join(", ")}`);
      return item(
        STACK,
        at,
        h("div", { style: SPREAD }, heading(hold.event), strong(state, { flex: "none", fontSize: "12px" })),
        h("div", { style: SPREAD }, seats, strong(money(hold.total), { flex: "none" })),
        breakdown(hold.price),
        hold.state === "held" &&
          h(
            "div",
            { style: SPREAD },
            hold.can_buy && button("btn btn-primary btn-sm", "stage_ticket_purchase", t("Buy", "Купить")),
            button("btn btn-sm", "release_hold", t("Release", "Снять бронь")),
          ),
      );
    });
    return h("ul", { class: "panel", style: PANEL }, rows);
  },
});
