export function Breadcrumbs({ trail = [] }: { trail?: { to: string; label: string }[] }) {
  return (
    <nav class="breadcrumbs" aria-label="Breadcrumbs">
      {[{ to: "/explore", label: "Explore" }, ...trail].map(({ to, label }) => (
        <a key={to} href={to}>
          {label}
        </a>
      ))}
    </nav>
  );
}
