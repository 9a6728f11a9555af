import { defineCard } from "../../core/cards";
import { Suggestions } from "../../core/Composer";

defineCard<{ replies: string[] }>("replies", {
  passing: true,
  View: ({ card }) => <Suggestions texts={card.replies} />,
});
