// Stands in for a shop's systems. Each call is logged, so that you can see that none is repeated.

export interface Order {
  readonly number: string;
  readonly item: string;
  readonly cents: number;
  readonly card: string;
}

const ORDERS = [
  {
    order: { number: "1042", item: "Enamel kettle, 1.5 l", cents: 3990, card: "Visa 4242" },
    parcel: "Delivered 6 days ago",
  },
  {
    order: { number: "1057", item: "Cast-iron skillet, 26 cm", cents: 5400, card: "Visa 4242" },
    parcel: "On its way, due tomorrow",
  },
];

const byNumber = (number: string) => ORDERS.find(({ order }) => order.number === number);

export function findOrder(number: string): Order | null {
  console.log(`shop: find order ${number}`);
  return byNumber(number)?.order ?? null;
}

export function trackParcel(number: string): string {
  console.log(`shop: track parcel ${number}`);
  return byNumber(number)?.parcel ?? "No such parcel";
}

export function readPolicy(): string {
  console.log("shop: read policy");
  return "Full refund of faulty goods within 30 days of delivery";
}

/** A payment provider would take `key`, and answer a repeated one with the first refund. */
export function payBack(number: string, cents: number, key: string): { card: string } {
  const order = byNumber(number)?.order;
  if (!order || cents > order.cents) throw new Error(`Order ${number} did not cost that much.`);
  console.log(`shop: refund order ${number} (${key})`);
  return { card: order.card };
}
