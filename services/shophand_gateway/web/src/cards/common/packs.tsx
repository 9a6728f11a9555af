// Runs the scripts of the shops' packs, which the gateway puts in scope around this bundle.
import { Fragment, h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { defineCard } from "../../core/cards";
import { useHost } from "../../core/host";
import { day, moment, money, number, t } from "../../core/locale";

const given = { Fragment, day, defineCard, h, moment, money, number, t, useEffect, useHost, useState };

declare const shophandPacks: ((shophand: typeof given) => void)[] | undefined;

for (const script of typeof shophandPacks === "undefined" ? [] : shophandPacks) {
  try {
    script(given);
  } catch (error) {
    reportError(error);
  }
}
