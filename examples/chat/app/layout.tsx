import type { ReactNode } from "react";
// oxlint-disable-next-line import/no-unassigned-import
import "./style.css";

export const metadata = { title: "Hob & Spout support" };

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
