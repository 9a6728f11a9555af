import { defineCard } from "../../core/cards";
import { t } from "../../core/locale";
import { Picture, Wide } from "../../core/parts";
import { Heading, Offer, type Tile } from "../../core/products";

const name = () => t("Comparison", "Сравнение");

defineCard<{ products: Tile[]; rows: { label: string; values: (string | null)[] }[] }>("comparison", {
  spoken: ({ products }) => `${name()}: ${products.map(({ title }) => title).join(", ")}.`,
  View: ({ card: { products, rows } }) => (
    <div class="panel overflow-hidden text-sm wrap-anywhere">
      <Wide label={name()}>
        <table class="w-full table-fixed" style={{ minWidth: `${products.length * 150}px` }}>
          <thead>
            <tr>
              {products.map((product) => (
                <th scope="col" class="space-y-1 p-3 text-start align-top font-normal">
                  <Picture src={product.image} class="rounded-field mb-2 aspect-4/3" />
                  <Heading product={product} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ label, values }) => (
              <tr class="odd:bg-base-200">
                {values.map((value) => (
                  <td class="px-3 py-1.5 align-top">
                    <p class="text-muted text-xs">{label}</p>
                    {value ?? <span class="text-muted">{t("Not stated", "Не указано")}</span>}
                  </td>
                ))}
              </tr>
            ))}
            <tr>
              {products.map((product) => (
                <td class="p-3 align-bottom">
                  <Offer product={product} />
                </td>
              ))}
            </tr>
          </tbody>
        </table>
      </Wide>
    </div>
  ),
});
